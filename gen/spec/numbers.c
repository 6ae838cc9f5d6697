#include "gen/spec/numbers.h"

#include <float.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LITERAL = 127 };

// glibc hands out one static object for this locale, so the call cannot fail.
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

bool wt_literal_read(wt_token token, bool negative, wt_literal *literal,
                     wt_diagnostic *diagnostic) {
    if (token.length > MAX_LITERAL)
        return wt_refuse(diagnostic, token.at, "a number may have at most %d characters",
                         MAX_LITERAL);
    char text[MAX_LITERAL + 2], *end;
    snprintf(text, sizeof text, "%s%.*s", negative ? "-" : "", token.length, token.text);
    locale_t previous = enter_c_locale();
    literal->as_f64 = strtod(text, &end);
    literal->as_f32 = strtof(text, NULL);
    leave_c_locale(previous);
    if (*end || strpbrk(text, "xX"))
        return wt_refuse(diagnostic, token.at,
                         "'%.*s' is not a number; write one like 2, 0.5 or 1e-3, with no suffix, "
                         "and a product like 2*x",
                         WT_SHOW(token));
    literal->is_integer = !strpbrk(text, ".eE");
    if (literal->is_integer && (literal->as_f64 < INT32_MIN || literal->as_f64 > INT32_MAX))
        return wt_refuse(diagnostic, token.at,
                         "the integer %s does not fit in i32; write %s.0 for a float", text, text);
    return true;
}

void wt_literal_print(FILE *out, wt_type type, double value) {
    if (!wt_types[type].is_float) {
        fprintf(out, "%d", (int)value);
        return;
    }
    char text[32];
    locale_t previous = enter_c_locale();
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        bool short_in_full = strstr(text, "e+0") && value > -1e6 && value < 1e6;
        if (!short_in_full && value == (type == WT_F64 ? strtod(text, NULL) : strtof(text, NULL)))
            break;
    }
    leave_c_locale(previous);
    fprintf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

bool wt_digits_read(const char **text, const char *end, int64_t limit, int64_t *value) {
    const char *start = *text;
    for (*value = 0; *text < end && wt_is_digit(**text); ++*text) {
        int digit = **text - '0';
        if (*value > (limit - digit) / 10)
            return false;
        *value = *value * 10 + digit;
    }
    return *text > start;
}
