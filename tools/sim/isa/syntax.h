// Operands and modifiers as llvm-objdump prints them.
#ifndef WT_SIM_SYNTAX_H
#define WT_SIM_SYNTAX_H

#include "tools/sim/isa/opcode.h"

// The hardware's dpp_ctrl codes. Those below DPP_ROW_SHL are quad permutations.
enum {
    DPP_ROW_SHL = 0x100,
    DPP_ROW_SHR = 0x110,
    DPP_ROW_ROR = 0x120,
    DPP_WAVE_SHL = 0x130,
    DPP_WAVE_ROL = 0x134,
    DPP_WAVE_SHR = 0x138,
    DPP_WAVE_ROR = 0x13c,
    DPP_ROW_MIRROR = 0x140,
    DPP_ROW_HALF_MIRROR = 0x141,
    DPP_ROW_BCAST15 = 0x142,
    DPP_ROW_BCAST31 = 0x143,
    DPP_ROW_NEWBCAST = 0x150,
};

enum { SDWA_BYTE_0 = 0, SDWA_WORD_0 = 4, SDWA_DWORD = 6 };
enum { SDWA_PAD, SDWA_SEXT, SDWA_PRESERVE };

// Fills in the operands and modifiers of an instruction whose text and opcode are set.
bool sim_parse_operands(sim_instruction *instruction);

#endif
