#include "tools/sim/isa/decode.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/sim/isa/syntax.h"

extern const sim_opcode *const first_opcode[] __asm__("__start_sim_opcodes");
extern const sim_opcode *const end_of_opcodes[] __asm__("__stop_sim_opcodes");

enum { TABLE_SLOTS = 4096 }; // several times the number of opcodes
static const sim_opcode *table[TABLE_SLOTS];

static const sim_opcode **slot_for(const char *name) {
    size_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = hash * 131 + (unsigned char)*c;
    while (table[hash % TABLE_SLOTS] && strcmp(table[hash % TABLE_SLOTS]->name, name) != 0)
        hash++;
    return &table[hash % TABLE_SLOTS];
}

static void fill_table(void) {
    for (const sim_opcode *const *opcode = first_opcode; opcode < end_of_opcodes; opcode++)
        *slot_for((*opcode)->name) = *opcode;
}

static const sim_opcode *find_opcode(const char *mnemonic) {
    static const char *const encodings[] = {"_e32", "_e64", "_sdwa", "_dpp"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    char name[64];
    snprintf(name, sizeof name, "%s", mnemonic);
    char *suffix = strrchr(name, '_');
    for (size_t i = 0; suffix && i < SIM_COUNT(encodings); i++)
        if (strcmp(suffix, encodings[i]) == 0)
            *suffix = '\0';
    // One opcode serves all MFMAs, whose names spell out what they do.
    return *slot_for(strncmp(name, "v_mfma_", strlen("v_mfma_")) == 0 ? "v_mfma" : name);
}

static void add_registers(sim_registers *list, uint8_t *count, bool condition,
                          sim_registers registers) {
    if (condition && registers.count)
        list[(*count)++] = registers;
}

static void list_registers(sim_instruction *in) {
    const sim_registers scc = {SIM_SCC, 1}, vcc = {SIM_VCC, 2}, m0 = {SIM_M0, 1},
                        exec = {SIM_EXEC, 2};
    uint32_t flags = in->opcode->flags;
    bool keeps_part =
        flags & (READS_RESULTS | KEEPS_HALF) || in->modifiers[SIM_MOD_DST_UNUSED] == SDWA_PRESERVE;
    bool is_vector = in->unit == SIM_UNIT_VALU || in->unit == SIM_UNIT_MFMA ||
                     in->unit == SIM_UNIT_VMEM || in->unit == SIM_UNIT_LDS;
    in->read_count = in->write_count = 0;
    for (unsigned i = 0; i < in->operand_count; i++) {
        bool is_result = i < in->result_count;
        add_registers(in->writes, &in->write_count, is_result, in->operands[i].registers);
        add_registers(in->reads, &in->read_count, !is_result || keeps_part,
                      in->operands[i].registers);
    }
    add_registers(in->reads, &in->read_count, flags & READS_SCC, scc);
    add_registers(in->reads, &in->read_count, flags & READS_VCC, vcc);
    add_registers(in->reads, &in->read_count, flags & READS_M0 || in->traits & SIM_TO_LDS, m0);
    add_registers(in->reads, &in->read_count, flags & READS_EXEC || is_vector, exec);
    add_registers(in->writes, &in->write_count, flags & WRITES_SCC, scc);
    add_registers(in->writes, &in->write_count, flags & WRITES_M0, m0);
    add_registers(in->writes, &in->write_count, flags & WRITES_EXEC, exec);
}

void sim_decode(co_processor processor, const co_instruction *text, sim_instruction *instruction) {
    const sim_opcode *opcode = find_opcode(text->mnemonic);
    *instruction = (sim_instruction){.text = text, .opcode = opcode};
    if (!opcode) {
        instruction->problem = "unknown instruction";
        return;
    }
    instruction->unit = opcode->unit;
    instruction->traits = opcode->traits;
    instruction->result_count = opcode->result_count;
    if (!text->is_branch && !sim_parse_operands(instruction)) {
        instruction->problem = "unknown operand or modifier";
        return;
    }
    instruction->immediate = (uint32_t)instruction->operands[0].bits;
    if (opcode->flags & ACCUMULATES)
        instruction->operands[instruction->operand_count++] = instruction->operands[0];
    if (opcode->prepare)
        instruction->problem = opcode->prepare(instruction, processor);
    list_registers(instruction);
}

sim_instruction sim_index_registers(const sim_instruction *instruction, uint32_t m0) {
    enum { RESULT_BIT = 3, ENABLE_SHIFT = 12 };
    sim_instruction indexed = *instruction;
    for (unsigned i = 0; i < indexed.operand_count; i++) {
        sim_operand *operand = &indexed.operands[i];
        unsigned bit = i < indexed.result_count ? RESULT_BIT : i - indexed.result_count;
        if (!sim_is_vector(operand) || !(m0 >> (ENABLE_SHIFT + bit) & 1))
            continue;
        unsigned first = operand->registers.first + (m0 & 0xff);
        if (first + operand->registers.count <= SIM_REGISTER_COUNT)
            operand->registers.first = (uint16_t)first;
    }
    list_registers(&indexed);
    return indexed;
}
