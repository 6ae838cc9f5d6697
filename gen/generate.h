// The generator's front door: from a spec to plans, and from a plan to source and a launch record.
#ifndef WT_GEN_GENERATE_H
#define WT_GEN_GENERATE_H

#include "gen/plan.h"
#include "gen/record.h"
#include "gen/spec.h"
#include "gen/swizzle.h"
#include "gen/target.h"

enum { WT_MAX_VARIANTS = 32 };

// A hash of the generator and its templates, in hexadecimal.
extern const char wt_build_id[];

typedef struct {
    const wt_spec *spec;
    const wt_target *target;
    int cus;
    wt_hint hint; // overrides the spec's own hints, index by index
} wt_request;

// A request for exactly these sizes.
wt_request wt_request_at(const wt_spec *spec, const wt_target *target, int cus,
                         const int64_t sizes[WT_INDEX_COUNT]);

// Whether the request is planned for one problem alone, whose sizes it then gives.
bool wt_request_is_exact(const wt_request *request, int64_t sizes[WT_INDEX_COUNT]);

// Whether the sizes lie within the request's hints. An index without a hint may have any size.
bool wt_request_covers(const wt_request *request, const int64_t sizes[WT_INDEX_COUNT]);

// The one plan that serves the hinted sizes best.
bool wt_plan_best(const wt_request *request, wt_plan *plan, wt_diagnostic *diagnostic);

// A few plans that cover the hinted sizes between them. Returns how many, or 0 for a refusal.
int wt_plan_variants(const wt_request *request, wt_plan plans[WT_MAX_VARIANTS],
                     wt_diagnostic *diagnostic);

// Up to `most` plans that are worth timing at exactly these sizes, with the default plan first.
// Returns how many, or 0 for a refusal.
int wt_plan_shortlist(const wt_spec *spec, const wt_target *target, int cus,
                      const int64_t sizes[WT_INDEX_COUNT], wt_plan *plans, int most,
                      wt_diagnostic *diagnostic);

// The cycles that a plan should take at these sizes; an index that the spec lacks has size 1.
// It is cheap enough to call for each variant at each launch.
double wt_plan_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus);

// The settings that pin a plan whole: with them, any hints and CU count give this plan.
wt_schedule wt_plan_schedule(const wt_plan *plan);

// What a plan decided. With the canonical spec and the target, the facts determine the source.
typedef struct {
    const char *name; // as a JSON key
    bool is_number;
    char value[160];
} wt_fact;

enum { WT_MAX_FACTS = 24 };
int wt_plan_facts(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]);

// An operand of a laid-out plan, for showing where its elements are.
typedef struct {
    int parameter;
    const wt_operand *operand;
    int lines, depth; // of its tile
    int fragment_k;   // elements that a lane holds of a fragment
    bool in_lds;
    wt_access read; // a wave's first, before the swizzle
} wt_operand_view;

int wt_plan_operands(const wt_plan *plan, wt_operand_view views[WT_MAX_OPERANDS]);

// One self-contained HIP file, which the caller frees, or NULL if memory ran out.
char *wt_emit(const wt_spec *spec, const wt_plan *plan);

// The compiler options that the source is written for, less the target. They end in NULL.
extern const char *const wt_compiler_options[], *const wt_nvrtc_options[];

static inline const char *const *wt_options_for(const wt_target *target) {
    return target->vendor == WT_NVIDIA ? wt_nvrtc_options : wt_compiler_options;
}

// Both zero every byte that they do not set.
void wt_signature_make(const wt_spec *spec, wt_signature *signature);

// What groups along h, or layouts, need a size to be a multiple of. INT64_MAX if that overflows.
int64_t wt_size_multiple(const wt_spec *spec, wt_index index);
void wt_record_make(const wt_spec *spec, const wt_plan *plan, wt_record *record);

#endif
