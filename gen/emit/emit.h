// The emitter prints a plan as declarations, and inlines the templates that act on them.
#ifndef WT_GEN_EMIT_EMIT_H
#define WT_GEN_EMIT_EMIT_H

#include "gen/emit/templates.h"
#include "gen/gemm/gemm.h"

typedef struct {
    FILE *out;
    const wt_spec *spec;
    const wt_plan *plan;
    bool included[WT_MAX_TEMPLATES], declared[WT_TYPE_COUNT];
} wt_emitter;

#define WT_PRINT(emitter, ...) fprintf((emitter)->out, __VA_ARGS__)
#define WT_BOOL(value) ((value) ? "true" : "false")
#define WT_MEMBER "    static WT_INLINE "

// Inlines "FOLDER/NAME.hip" and what it includes, each unless it is there already.
void wt_include(wt_emitter *e, const char *folder, const char *name);

// Starts a part of the file.
void wt_emit_section(wt_emitter *e, const char *title);

// The name of a parameter's field.
void wt_emit_name(wt_emitter *e, int parameter);

// The address of a tensor's element, or for a packed type that of its row. `at` has an expression
// for each index, or NULL to leave that index at 0.
void wt_emit_address(wt_emitter *e, int parameter, const char *const at[WT_INDEX_COUNT]);

// The position along a tensor's dimension `d`, which may be grouped.
void wt_emit_position(wt_emitter *e, const wt_parameter *tensor, int d, const char *at);

// The condition under which a value is used. Returns false, and prints nothing, if it always is.
bool wt_emit_use(wt_emitter *e, const wt_use *use, const char *before, const char *after);

// The argument struct.
void wt_emit_struct(wt_emitter *e);

// An entry, whose body is one call.
void wt_emit_entry(wt_emitter *e, const char *prefix, int waves_per_simd, const char *call);

// operand.c

// The members of an operand's struct that every family has.
void wt_emit_operand(wt_emitter *e, const wt_operand *operand);

// A member that gives a lane's place.
void wt_emit_lane_place(wt_emitter *e, const wt_operand *operand, const char *name,
                        const wt_place_map *map);

// The first line of a wave's first run, then " + ", unless one wave has all lines.
void wt_emit_wave_start(wt_emitter *e, const wt_operand *operand);

// Brings in what writes the plan's operands to LDS and reads them.
void wt_include_staging(wt_emitter *e);

// hopper.c

// mfma(), on a function of sm_90/mma.hip.
void wt_emit_mma(wt_emitter *e, const char *name);

// For a wgmma plan: the members of an operand's struct that load it, the main loop, and the entry.
void wt_emit_boxes(wt_emitter *e, const wt_operand *operand);
void wt_emit_wgmma(wt_emitter *e);
void wt_emit_wgmma_entry(wt_emitter *e, const char *call);

// hopper_attention.c

// All that follows the arguments, and the members of K or V that place it in a buffer.
void wt_emit_hopper_attention(wt_emitter *e);
void wt_emit_ring_operand(wt_emitter *e, int which);

// wgmma.c

typedef struct {
    const char *name; // of the function
    int columns;
    wt_type types[WT_SIDES];
    bool along_k[WT_SIDES];
    bool rows_in_registers;
} wt_wgmma;

void wt_emit_wgmma_call(wt_emitter *e, const wt_wgmma *wgmma);
void wt_emit_register_split(wt_emitter *e);

// types.c

// The C++ type that holds an element, or for a packed type several.
const char *wt_storage_name(wt_type type);

// Brings in what converts from and to a type. A type in bytes is then a struct with its name.
void wt_emit_type(wt_emitter *e, wt_type type);

// What to print around a loaded element to get its value, and around a value to store it. An 8-bit
// float is left as f32, to be narrowed a vector at a time.
typedef struct {
    char before[64], after[24];
} wt_wrapper;

wt_wrapper wt_decoder(wt_type type);
wt_wrapper wt_encoder(wt_type from, wt_type to);
void wt_include_encoder(wt_emitter *e, wt_type from, wt_type to);

// All of a file between its heading and its end.
void wt_emit_gemm(wt_emitter *e);
void wt_emit_attention(wt_emitter *e);

// The parts of attention.
void wt_emit_attention_tensors(wt_emitter *e);
void wt_emit_attention_epilogue(wt_emitter *e);

// The parts of a GEMM, in order.
void wt_emit_constants(wt_emitter *e);
void wt_emit_arguments(wt_emitter *e);
void wt_emit_formats(wt_emitter *e);
void wt_emit_layouts(wt_emitter *e);
void wt_emit_batch_last_sources(wt_emitter *e);
void wt_emit_epilogue(wt_emitter *e);
void wt_emit_reductions(wt_emitter *e);

// Brings in the types of an operand's scales and zero points.
void wt_include_scale_types(wt_emitter *e, const wt_source *source);

// The members of an operand's struct that load and compute its scales.
void wt_emit_scale_loads(wt_emitter *e, const wt_source *source);

// The members of a format's struct that hold and apply them.
void wt_emit_scale_types(wt_emitter *e, wt_side side);

#endif
