// The emitter prints a plan as declarations, and inlines the templates that act on them.
#ifndef WT_GEN_EMIT_EMIT_H
#define WT_GEN_EMIT_EMIT_H

#include "gen/emit/templates.h"
#include "gen/gemm/gemm.h"

typedef struct {
    FILE *out;
    const wt_spec *spec;
    const wt_plan *plan;
    bool included[WT_MAX_TEMPLATES];
} wt_emitter;

#define WT_PRINT(emitter, ...) fprintf((emitter)->out, __VA_ARGS__)

// Inlines "FOLDER/NAME.hip" and what it includes, each unless it is there already.
void wt_include(wt_emitter *e, const char *folder, const char *name);

// Starts a part of the file.
void wt_emit_section(wt_emitter *e, const char *title);

// The name of a parameter's field, and the address of a tensor's element. `at` has an expression
// for each index, or NULL to leave that index at 0.
void wt_emit_name(wt_emitter *e, int parameter);
void wt_emit_address(wt_emitter *e, int parameter, const char *const at[WT_INDEX_COUNT]);

// The condition under which a value is used. Returns false, and prints nothing, if it always is.
bool wt_emit_use(wt_emitter *e, const wt_use *use, const char *before, const char *after);

void wt_emit_constants(wt_emitter *e);
void wt_emit_arguments(wt_emitter *e);
void wt_emit_layouts(wt_emitter *e);
void wt_emit_epilogue(wt_emitter *e);

#endif
