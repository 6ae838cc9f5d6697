// A code object's instructions as text, from llvm-objdump.
#ifndef WT_TOOLS_DISASSEMBLY_H
#define WT_TOOLS_DISASSEMBLY_H

#include "tools/codeobject/codeobject.h"

typedef struct {
    uint64_t address;
    uint32_t size;
    const char *mnemonic; // as printed, such as "v_add_f32_e32"
    const char *operands; // with the modifiers; may be empty
    bool is_branch;       // s_branch or s_cbranch_*
    uint64_t branch_target;
    const char *file; // NULL without line tables
    uint32_t line;
} co_instruction;

typedef struct {
    co_instruction *instructions; // in address order
    size_t count;
    char *text; // owns the strings above
} co_disassembly;

// Runs $WAVETILE_OBJDUMP, or else the first of llvm-objdump-22, ROCm's and llvm-objdump.
co_disassembly *co_disassemble(const co_object *object, co_error *error);
void co_disassembly_free(co_disassembly *disassembly);

// The index of the first instruction at or after `address`; `count` if there is none.
size_t co_instruction_index(const co_disassembly *disassembly, uint64_t address);

#endif
