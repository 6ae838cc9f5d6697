// The matrix instructions. Each adds the product of an m x k and a k x n operand to an m x n
// result.
#ifndef WT_GEN_INSTRUCTIONS_H
#define WT_GEN_INSTRUCTIONS_H

#include "gen/bits.h"
#include "gen/target.h"
#include "gen/types.h"

// Which of a result's m a lane's sum is. Its n is the lane's number modulo n.
typedef struct {
    wt_bit_map m_of_lane, m_of_sum;
} wt_result_layout;

// How an instruction for 8-bit floats learns the format of each operand.
typedef enum {
    WT_ONE_FORMAT,
    WT_NAMED_FORMATS, // the builtin's name goes on with two of _fp8 and _bf8
    WT_CODED_FORMATS, // by arguments. It takes 4-bit floats too, and e8m0 scales.
} wt_format_choice;

// In an operand, lane l holds line l mod m (or n), and the (l / m)th run of neighbouring k. With
// coded formats a run is 16 bytes, so a lane has two runs of 8-bit floats, half of k apart.
typedef struct {
    wt_type type; // e4m3 stands for its family
    wt_format_choice formats;
    int m, n, k;
    int cycles[WT_TARGET_COUNT]; // that it holds the matrix unit for; 0 where the target lacks it
    const char *builtin;
    const char *operand; // the builtin's type for an operand
    const wt_result_layout *result;
} wt_instruction;

// For each type, the preferred instructions come first.
extern const wt_instruction wt_instructions[];
extern const int wt_instruction_count;

// How many elements of an operand, and how many sums, a lane holds.
static inline int wt_operand_elements(const wt_instruction *instruction, const wt_target *target) {
    return instruction->m * instruction->k / target->wave_size;
}

static inline int wt_result_sums(const wt_instruction *instruction, const wt_target *target) {
    return instruction->m * instruction->n / target->wave_size;
}

#endif
