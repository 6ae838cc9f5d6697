// Target ids, as text and as ELF flags.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/codeobject/codeobject.h"

#define KNOWN_PROCESSORS "gfx908, gfx90a, gfx942 or gfx950"

static const struct {
    const char *name;
    uint32_t elf_machine;
} processors[CO_PROCESSOR_COUNT] = {
    [CO_GFX908] = {"gfx908", 0x30},
    [CO_GFX90A] = {"gfx90a", 0x3f},
    [CO_GFX942] = {"gfx942", 0x4c},
    [CO_GFX950] = {"gfx950", 0x4f},
};

bool co_fail(co_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

const char *co_processor_name(co_processor processor) {
    return processors[processor].name;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

static bool parse_feature(const char *text, size_t length, co_target *target) {
    if (length == 0 || !strchr("+-", text[length - 1]))
        return false;
    co_feature *feature = is_word(text, length - 1, "sramecc") ? &target->sramecc
                          : is_word(text, length - 1, "xnack") ? &target->xnack
                                                               : NULL;
    if (!feature || *feature != CO_FEATURE_ANY)
        return false;
    *feature = text[length - 1] == '+' ? CO_FEATURE_ON : CO_FEATURE_OFF;
    return true;
}

bool co_target_parse(const char *id, co_target *target, co_error *error) {
    size_t length = strcspn(id, ":");
    co_processor processor = 0;
    while (processor < CO_PROCESSOR_COUNT && !is_word(id, length, processors[processor].name))
        processor++;
    if (processor == CO_PROCESSOR_COUNT)
        return co_fail(error, "unknown target \"%s\"; use " KNOWN_PROCESSORS, id);
    *target = (co_target){.processor = processor};
    for (const char *rest = id + length; *rest; rest += length) {
        length = strcspn(++rest, ":");
        if (!parse_feature(rest, length, target))
            return co_fail(error,
                           "bad feature \"%.*s\" in target \"%s\"; sramecc and xnack may each "
                           "appear once, followed by + or -",
                           (int)length, rest, id);
    }
    return true;
}

bool co_target_from_elf_flags(uint32_t flags, co_target *target, co_error *error) {
    static const co_feature settings[] = {CO_FEATURE_ANY, CO_FEATURE_ANY, CO_FEATURE_OFF,
                                          CO_FEATURE_ON};
    for (co_processor processor = 0; processor < CO_PROCESSOR_COUNT; processor++) {
        if (processors[processor].elf_machine == (flags & 0xff)) {
            *target = (co_target){.processor = processor,
                                  .xnack = settings[(flags >> 8) & 3],
                                  .sramecc = settings[(flags >> 10) & 3]};
            return true;
        }
    }
    return co_fail(error,
                   "the code object is for another AMD GPU (ELF machine 0x%02x); compile it "
                   "for " KNOWN_PROCESSORS,
                   flags & 0xff);
}

co_target_id co_target_format(co_target target) {
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};
    co_target_id id;
    snprintf(id.text, sizeof id.text, "%s%s%s", co_processor_name(target.processor),
             sramecc[target.sramecc], xnack[target.xnack]);
    return id;
}

static bool feature_suits(co_feature code, co_feature device) {
    return code == CO_FEATURE_ANY || device == CO_FEATURE_ANY || code == device;
}

bool co_target_runs_on(co_target code, co_target device) {
    return code.processor == device.processor && feature_suits(code.sramecc, device.sramecc) &&
           feature_suits(code.xnack, device.xnack);
}
