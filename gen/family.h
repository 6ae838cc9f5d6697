// What a family of kernels, GEMM or attention, does for the planner and the runtime.
#ifndef WT_GEN_FAMILY_H
#define WT_GEN_FAMILY_H

#include "gen/arguments.h"

typedef void (*wt_visitor)(const wt_plan *plan, void *context);

typedef struct {
    // Shows `visit` every plan worth trying that keeps to the pinned settings, not yet laid out.
    bool (*candidates)(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                       wt_visitor visit, void *context, wt_diagnostic *diagnostic);
    double (*cost)(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus);
    wt_schedule (*schedule)(const wt_plan *plan);
    int (*facts)(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]);
    // The grids, the workspace and the counts that the kernel is passed.
    void (*launches)(wt_launches *launches);
} wt_family;

extern const wt_family wt_gemm_family, wt_attention_family;
extern const wt_family wt_hopper_family, wt_hopper_attention_family; // the same two on sm_90

const wt_family *wt_family_of(const wt_spec *spec, const wt_target *target);

// Refuses a setting that the target lacks.
bool wt_target_allows(const wt_target *target, const wt_schedule *pinned,
                      wt_diagnostic *diagnostic);

// Lays out lanes and LDS. Only a chosen plan needs it.
void wt_plan_lay_out(wt_plan *plan);

// The registers that each wave of the plan may have, and the workgroups that a CU then holds.
int wt_plan_register_limit(const wt_plan *plan);
int wt_plan_occupancy(const wt_plan *plan);

// Refuses the pinned instruction, and lists those that `is_possible` allows.
bool wt_refuse_instruction(const wt_plan *plan, wt_type type, const wt_schedule *pinned,
                           bool (*is_possible)(const wt_plan *, const wt_instruction *),
                           wt_diagnostic *diagnostic);

// Whether the schedule leaves room for this instruction.
bool wt_schedule_allows(const wt_schedule *pinned, const wt_instruction *instruction);

// Where to point for a setting. One that the planner chose is not to blame, so then a pinned one.
wt_location wt_blame(const wt_schedule *pinned, wt_setting setting);

// Fill in one fact.
__attribute__((format(printf, 3, 4))) void wt_say(wt_fact *fact, const char *name,
                                                  const char *format, ...);
void wt_say_number(wt_fact *fact, const char *name, int number);

// The worst conflicts of any operand's reads and writes. Returns how many facts that makes.
int wt_say_conflicts(wt_fact *facts, const wt_plan *plan);

// How an operand reaches the matrix unit.
const char *wt_path_of(const wt_plan *plan, const wt_operand *operand);

#endif
