// A bundle: the variants of some kernels for some targets, and the tables that choose among them.
#ifndef WT_TOOLS_AOT_BUNDLE_H
#define WT_TOOLS_AOT_BUNDLE_H

#include "runtime/internal.h"
#include "tools/aot/launcher/table.h"

enum { AOT_MAX_TARGETS = 16, AOT_MAX_CU_COUNTS = 8, AOT_MAX_VARIANTS = 4096 };

typedef struct {
    const wt_target *target;
    char id[32]; // with any features
    int cus[AOT_MAX_CU_COUNTS], cus_count;
} aot_target;

typedef struct {
    char *name;
    wt_plan plan;
    wt_binary binary;
} aot_variant;

// One kernel for one target.
typedef struct {
    const wt_kernel *kernel;
    const aot_target *target;
    aot_variant *variants; // sorted by name
    wt_threshold *thresholds;
    uint16_t *rankings;
    wt_timed_choice *timed;
    int variant_count, threshold_count, ranking_count, timed_count;
    wt_error error;
} aot_family;

typedef struct {
    // The caller sets these, and owns them. Each hint adds variants as a call of wt_prepare does,
    // and there is at least one. The kernels' context gives the tuning file and the compilers.
    const char *name;
    wt_kernel **kernels;
    wt_hint *hints;
    aot_target targets[AOT_MAX_TARGETS];
    int kernel_count, hint_count, target_count;
    int jobs; // threads that plan or compile at once

    aot_family *families; // all of the first target's, then the next one's
} aot_bundle;

// All targets have the same one.
static inline wt_vendor aot_vendor(const aot_bundle *bundle) {
    return bundle->targets[0].target->vendor;
}

static inline int aot_family_count(const aot_bundle *bundle) {
    return bundle->target_count * bundle->kernel_count;
}

// The first chooses the variants and makes the tables.
wt_status aot_bundle_plan(aot_bundle *bundle, wt_error *error);
wt_status aot_bundle_compile(aot_bundle *bundle, wt_error *error);

// Frees what those made, even if they failed.
void aot_bundle_free(aot_bundle *bundle);

// Fills in the thresholds and rankings for the family's variants. Fails if memory runs out.
bool aot_fit_thresholds(const aot_bundle *bundle, aot_family *family);

#endif
