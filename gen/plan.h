// A plan: everything that was decided about one variant of a kernel. It is plain data.
#ifndef WT_GEN_PLAN_H
#define WT_GEN_PLAN_H

#include "gen/target.h"

typedef struct {
    const wt_target *target;
} wt_plan;

#endif
