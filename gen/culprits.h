// Traces a refusal of something that the planner chose back to the settings that the user wrote.
#ifndef WT_GEN_CULPRITS_H
#define WT_GEN_CULPRITS_H

#include "gen/diagnostic.h"
#include "gen/spec.h"
#include "gen/target.h"

// For a family, where what does not fit is a tile or an instruction that nobody pinned. It gives
// only the cause, and must not name that choice. Returns false.
bool wt_refuse_own_choice(wt_diagnostic *diagnostic, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Completes such a refusal with the settings to drop, and leaves any other as it is.
void wt_name_culprits(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                      wt_diagnostic *diagnostic);

#endif
