// The one struct that a kernel takes. The emitter declares it and the launch record fills it, both
// from this list.
#ifndef WT_GEN_ARGUMENTS_H
#define WT_GEN_ARGUMENTS_H

#include "gen/generate.h"

typedef struct {
    wt_argument place;
    const char *name; // of a term
    int parameter;    // of a pointer, a stride or a scalar; or the output that a term is for, or -1
    wt_index index;   // of a stride
} wt_field;

typedef struct {
    int count, bytes;
    wt_field fields[WT_RECORD_MAX_ARGUMENTS];
} wt_fields;

// Adds a value that the host computes. These come first.
void wt_fields_add_term(wt_fields *fields, const char *name, int output, int term);

// Adds the spec's parameters, and a pointer to the workspace if asked.
void wt_fields_add_parameters(wt_fields *fields, const wt_spec *spec, bool workspace);

// Gives the fields of a plan's kernel, with the record that fills them.
void wt_gemm_launches(const wt_spec *spec, const wt_plan *plan, wt_record *record,
                      wt_fields *fields);

#endif
