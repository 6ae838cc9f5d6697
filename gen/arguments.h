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

// Workgroups beyond this many go on along y, since HIP counts an axis's threads in 32 bits.
enum { WT_GRID_WIDTH = 1 << 21, WT_WORKSPACE_ALIGNMENT = 16 };

// A launch record in the making. Each int below is the number of a term.
typedef struct {
    const wt_spec *spec;
    const wt_plan *plan;
    wt_record *record;
    wt_fields *fields;
    int sizes[WT_INDEX_COUNT]; // 1 for an index that the spec lacks
} wt_launches;

int wt_term_of(wt_launches *b, wt_term_kind kind, int left, int right);
int wt_constant(wt_launches *b, int value);
int wt_with_constant(wt_launches *b, wt_term_kind kind, int left, int value);

// Passes a term to the kernel, and returns it.
int wt_pass(wt_launches *b, const char *name, int term);

// Has a problem refused if the term does not fit an i32.
void wt_count_in_32_bits(wt_launches *b, int term);

// The entry is called PREFIX_NAME.
void wt_add_launch(wt_launches *b, const char *prefix, int workgroups, int lds_bytes);

// Gives the fields of a plan's kernel, with the record that fills them.
void wt_launches_make(const wt_spec *spec, const wt_plan *plan, wt_record *record,
                      wt_fields *fields);

#endif
