// What a kernel's parameters are called in its argument struct.
#ifndef WT_TOOLS_AOT_MEMBERS_H
#define WT_TOOLS_AOT_MEMBERS_H

#include "gen/record.h"

// Each other member may cost a name one more prefix.
enum { AOT_MEMBER_BYTES = WT_RECORD_NAME_BYTES + 4 * 3 * WT_RECORD_MAX_PARAMETERS };

// By slot. A fixed size has no member, nor has a tensor without strides one for those.
typedef struct {
    char sizes[WT_RECORD_MAX_SIZES][AOT_MEMBER_BYTES];
    char tensors[WT_RECORD_MAX_PARAMETERS][AOT_MEMBER_BYTES];
    char strides[WT_RECORD_MAX_PARAMETERS][AOT_MEMBER_BYTES];
    char scalars[WT_RECORD_MAX_PARAMETERS][AOT_MEMBER_BYTES];
} aot_members;

// A name that C, C++ or another member has taken gets arg_ in front, until it is free.
void aot_name_members(const wt_signature *signature, aot_members *members);

#endif
