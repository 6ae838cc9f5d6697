#include "gen/culprits.h"

#include <stdarg.h>
#include <string.h>

#include "gen/family.h"

bool wt_refuse_own_choice(wt_diagnostic *diagnostic, const char *format, ...) {
    *diagnostic = (wt_diagnostic){.lacks_culprit = true};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diagnostic->message, sizeof diagnostic->message, format, arguments);
    va_end(arguments);
    return false;
}

static void ignore(const wt_plan *plan, void *context) {
    (void)plan, (void)context;
}

static bool can_plan(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned) {
    wt_diagnostic unused;
    return wt_family_of(spec, target)->candidates(spec, target, pinned, ignore, NULL, &unused);
}

// Pins the settings one by one, and leaves out each that allows no plan. So the rest do allow one.
static wt_schedule find_culprits(const wt_spec *spec, const wt_target *target,
                                 const wt_schedule *pinned) {
    wt_schedule kept = {0}, culprits = *pinned;
    for (int setting = 0; setting < WT_SETTING_COUNT; setting++) {
        wt_schedule tried = kept;
        memcpy(tried.value[setting], pinned->value[setting], sizeof *tried.value);
        if (pinned->value[setting][0] && can_plan(spec, target, &tried)) {
            kept = tried;
            memset(culprits.value[setting], 0, sizeof *culprits.value);
        }
    }
    return culprits;
}

static void refuse_kernel(const wt_spec *spec, const wt_target *target, const char *cause,
                          wt_diagnostic *diagnostic) {
    int product = wt_spec_is_attention(spec) ? spec->attention.node : spec->dots[0].node;
    wt_refuse(diagnostic, spec->nodes[product].at,
              "the planner has no tiling of this kernel for %s: %s; pin a tile, or use another "
              "target",
              target->name, cause);
}

void wt_name_culprits(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                      wt_diagnostic *diagnostic) {
    if (!diagnostic->lacks_culprit)
        return;
    const wt_diagnostic cause = *diagnostic;
    if (!can_plan(spec, target, &(wt_schedule){0})) {
        refuse_kernel(spec, target, cause.message, diagnostic);
        return;
    }
    wt_schedule culprits = find_culprits(spec, target, pinned);
    char written[WT_MAX_SETTINGS_TEXT], to_drop[WT_MAX_SETTINGS_TEXT];
    wt_settings_text(pinned, written);
    wt_settings_text(&culprits, to_drop);
    wt_refuse(diagnostic, wt_blame(&culprits, WT_SET_TILE),
              "the planner has no tiling for %s with %s: %s; drop %s", target->name, written,
              cause.message, to_drop);
}
