// Prints some of a spec's values as straight-line code, and the loads that feed them.
#ifndef WT_GEN_EMIT_VALUES_H
#define WT_GEN_EMIT_VALUES_H

#include "gen/emit/emit.h"

// Loaded inputs are the fields of a struct. A tile has two: one for those that are the same in
// every row, which are loaded once for all of them, and one for the rest.
typedef enum { WT_INPUTS, WT_BY_COLUMN, WT_BY_ROW } wt_holder;

typedef struct {
    const char *at[WT_INDEX_COUNT]; // the variable that gives each index
    unsigned columns; // the bit of the index along which inputs are vectors of N, if any. Values
                      // are then their element e.
    unsigned rows;    // the bit of the index that parts a tile's two holders, or 0 for one
    const char *indent;
    bool needs[WT_MAX_NODES];
} wt_scope;

// Adds a node and all that it is computed from, short of the operands of a dot.
void wt_scope_add(wt_scope *scope, const wt_spec *spec, int node);

// Brings in the functions and types that the scope uses. This cannot be done inside a struct.
void wt_include_scope(wt_emitter *e, const wt_scope *scope);

// The fields of a holder, and the statements that load them into a variable called `inputs`.
void wt_emit_fields(wt_emitter *e, const wt_scope *scope, wt_holder holder);
void wt_emit_loads(wt_emitter *e, const wt_scope *scope, wt_holder holder);

// A statement for each operation, and then the expression for a node, converted to a type.
void wt_emit_operations(wt_emitter *e, const wt_scope *scope);
void wt_emit_value(wt_emitter *e, const wt_scope *scope, int number, wt_type as);

// Declares `inputs`, and loads it.
void wt_emit_inputs(wt_emitter *e, const wt_scope *scope);

// Outputs are made in a variable called `results`, whose fields are vectors of N. These bring in
// what one needs, declare its field, set its element e, and store it.
void wt_include_output(wt_emitter *e, const wt_scope *scope, int number);
void wt_emit_result_field(wt_emitter *e, const wt_scope *scope, int number);
void wt_emit_result(wt_emitter *e, const wt_scope *scope, int number);
void wt_emit_store(wt_emitter *e, const wt_scope *scope, int number);

#endif
