#include "tools/aot/members.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// Keywords of C and C++, the struct's own types and limit, and macros of libc and the compilers.
static const char reserved[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq"
    " contract_assert int8_t uint8_t int32_t int64_t size_t max_cus"
    " complex errno imaginary linux noreturn sched_priority stderr stdin stdout unix"
    " EIO EOF I L_ctermid L_cuserid L_tmpnam NAN P_tmpdir ";

// Such as _Bool, NULL and PRId64.
static bool looks_like_macro(const char *name) {
    bool has_lower_case = false;
    for (const char *letter = name; *letter; letter++)
        has_lower_case |= islower((unsigned char)*letter) != 0;
    return name[0] == '_' || strncmp(name, "PRI", 3) == 0 || strncmp(name, "SCN", 3) == 0 ||
           (!has_lower_case && strlen(name) > 3);
}

// A member that a later release adds will start with wt_, and so will displace no user's name.
static bool is_reserved(const char *name) {
    char word[AOT_MEMBER_BYTES + 2];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(reserved, word) || looks_like_macro(name) || strncasecmp(name, "wt_", 3) == 0;
}

static bool is_listed(const char (*names)[AOT_MEMBER_BYTES], int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

static bool is_free(const aot_members *members, const char *name) {
    return !is_reserved(name) && !is_listed(members->sizes, WT_RECORD_MAX_SIZES, name) &&
           !is_listed(members->tensors, WT_RECORD_MAX_PARAMETERS, name) &&
           !is_listed(members->strides, WT_RECORD_MAX_PARAMETERS, name) &&
           !is_listed(members->scalars, WT_RECORD_MAX_PARAMETERS, name);
}

static void claim(aot_members *members, char *member, const char *name, const char *suffix,
                  bool may_change) {
    char wanted[AOT_MEMBER_BYTES] = "";
    snprintf(wanted, sizeof wanted, "%s%s", name, suffix);
    for (char *next = wanted; may_change && !is_free(members, wanted); next += strlen("arg_"))
        snprintf(next, wanted + sizeof wanted - next, "arg_%s%s", name, suffix);
    if (!*member && is_free(members, wanted))
        memcpy(member, wanted, sizeof wanted);
}

void aot_name_members(const wt_signature *signature, aot_members *members) {
    memset(members, 0, sizeof *members);
    for (int i = 0; i < signature->size_count; i++)
        if (signature->sizes[i].low != signature->sizes[i].high)
            claim(members, members->sizes[i], signature->sizes[i].name, "", true);
    // Names that can stay go first, so that a changed one never displaces them.
    for (int may_change = 0; may_change < 2; may_change++) {
        for (int i = 0; i < signature->tensor_count; i++)
            claim(members, members->tensors[i], signature->tensors[i].name, "", may_change);
        for (int i = 0; i < signature->scalar_count; i++)
            claim(members, members->scalars[i], signature->scalars[i].name, "", may_change);
    }
    for (int i = 0; i < signature->tensor_count; i++)
        if (signature->tensors[i].rank > 1)
            claim(members, members->strides[i], signature->tensors[i].name, "_strides", true);
}
