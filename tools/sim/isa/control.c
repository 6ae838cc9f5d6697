// Branches, waits, barriers and the wave's own state.
#include "tools/sim/isa/opcode.h"
#include "tools/sim/workgroup.h"

void sim_do_nothing(sim_wave *wave, const sim_instruction *instruction) {
    (void)wave;
    (void)instruction;
}

#define BRANCH(name, opcode_flags, condition)                                                      \
    static void name(sim_wave *wave, const sim_instruction *instruction) {                         \
        if (condition)                                                                             \
            wave->next = instruction->target;                                                      \
    }                                                                                              \
    SIM_OPCODE(name, .execute = (name), .unit = SIM_UNIT_BRANCH, .flags = (opcode_flags))

BRANCH(s_branch, 0, true);
BRANCH(s_cbranch_scc0, READS_SCC, !wave->scalar[SIM_SCC]);
BRANCH(s_cbranch_scc1, READS_SCC, wave->scalar[SIM_SCC]);
BRANCH(s_cbranch_vccz, READS_VCC, !sim_pair(wave, SIM_VCC));
BRANCH(s_cbranch_vccnz, READS_VCC, sim_pair(wave, SIM_VCC));
BRANCH(s_cbranch_execz, READS_EXEC, !sim_exec(wave));
BRANCH(s_cbranch_execnz, READS_EXEC, sim_exec(wave));

static void get_pc(sim_wave *wave, const sim_instruction *instruction) {
    const co_instruction *text = instruction->text;
    sim_set_scalar(wave, &instruction->operands[0],
                   wave->launch->module->image->address + text->address + text->size);
}

static void jump(sim_wave *wave, const sim_instruction *instruction) {
    const sim_module *module = wave->launch->module;
    uint64_t address = sim_scalar(wave, &instruction->operands[instruction->result_count]);
    if (instruction->result_count)
        get_pc(wave, instruction);
    const sim_instruction *target =
        sim_module_instruction(module, address - module->image->address);
    if (target)
        wave->next = target;
    else
        sim_fail(wave, "a jump to 0x%llx, where no instruction starts",
                 (unsigned long long)address);
}

SIM_OPCODE(s_getpc_b64, .execute = get_pc, .unit = SIM_UNIT_SALU, .result_count = 1);
SIM_OPCODE(s_setpc_b64, .execute = jump, .unit = SIM_UNIT_BRANCH);
SIM_OPCODE(s_swappc_b64, .execute = jump, .unit = SIM_UNIT_BRANCH, .result_count = 1);

static void enter_state(sim_wave *wave, const sim_instruction *instruction) {
    wave->state = (sim_wave_state)instruction->opcode->detail;
}

static void trap(sim_wave *wave, const sim_instruction *instruction) {
    (void)instruction;
    sim_fail(wave, "the kernel trapped");
}

static const char *prepare_wait(sim_instruction *instruction, co_processor processor) {
    (void)processor;
    const int32_t *given = instruction->modifiers;
    instruction->vmcnt = sim_has(instruction, SIM_MOD_VMCNT) ? given[SIM_MOD_VMCNT] : SIM_MAX_VMCNT;
    instruction->lgkmcnt =
        sim_has(instruction, SIM_MOD_LGKMCNT) ? given[SIM_MOD_LGKMCNT] : SIM_MAX_LGKMCNT;
    return NULL;
}

SIM_OPCODE(s_endpgm, .execute = enter_state, .unit = SIM_UNIT_END, .detail = SIM_ENDED);
SIM_OPCODE(s_barrier, .execute = enter_state, .unit = SIM_UNIT_BARRIER, .detail = SIM_AT_BARRIER);
SIM_OPCODE(s_sleep, .execute = enter_state, .unit = SIM_UNIT_SLEEP, .detail = SIM_YIELDED);
SIM_OPCODE(s_trap, .execute = trap, .unit = SIM_UNIT_SALU);
SIM_OPCODE(s_waitcnt, .execute = sim_do_nothing, .unit = SIM_UNIT_WAIT, .prepare = prepare_wait);
SIM_OPCODE(s_nop, .execute = sim_do_nothing, .unit = SIM_UNIT_NOP);
SIM_OPCODE(s_setprio, .execute = sim_do_nothing, .unit = SIM_UNIT_PRIORITY);
SIM_OPCODE(s_wakeup, .execute = sim_do_nothing, .unit = SIM_UNIT_SALU);
SIM_OPCODE(s_icache_inv, .execute = sim_do_nothing, .unit = SIM_UNIT_SALU);
SIM_OPCODE(v_nop, .execute = sim_do_nothing, .unit = SIM_UNIT_VALU);

// There is no clock here, so time is the count of the wave's instructions.
static void get_time(sim_wave *wave, const sim_instruction *instruction) {
    sim_set_scalar(wave, &instruction->operands[0], wave->executed);
}

SIM_OPCODE(s_memtime, .execute = get_time, .unit = SIM_UNIT_SMEM, .result_count = 1);
SIM_OPCODE(s_memrealtime, .execute = get_time, .unit = SIM_UNIT_SMEM, .result_count = 1);

enum { MODE = 1, HW_ID = 4, SH_MEM_BASES = 15, XCC_ID = 20 };

typedef struct {
    uint32_t id, offset, mask;
} register_field;

static register_field field_of(const sim_operand *operand) {
    uint32_t offset = operand->bits >> 6 & 31, size = (operand->bits >> 11 & 31) + 1;
    return (register_field){operand->bits & 63, offset, (uint32_t)(sim_low_bits(size) << offset)};
}

static void get_register(sim_wave *wave, const sim_instruction *instruction) {
    register_field field = field_of(&instruction->operands[1]);
    uint32_t values[64] = {
        [MODE] = wave->mode,
        [HW_ID] = wave->index / 4 | wave->index % 4 << 4,
        [SH_MEM_BASES] = SIM_LDS_APERTURE | SIM_SCRATCH_APERTURE >> 16,
        [XCC_ID] = (uint32_t)(wave->group->index % sim_chip_of(sim_processor(wave))->xcds),
    };
    sim_set_scalar(wave, &instruction->operands[0],
                   (values[field.id] & field.mask) >> field.offset);
}

static void set_register(sim_wave *wave, const sim_instruction *instruction) {
    register_field field = field_of(&instruction->operands[0]);
    uint32_t value = (uint32_t)sim_scalar(wave, &instruction->operands[1]) << field.offset;
    wave->mode = (wave->mode & ~field.mask) | (value & field.mask);
    if (field.id != MODE || wave->mode & SIM_MODE_ROUNDING)
        sim_fail(wave, "only MODE can be set in the simulator, and only to round to nearest");
}

SIM_OPCODE(s_getreg_b32, .execute = get_register, .unit = SIM_UNIT_SALU, .result_count = 1);
SIM_OPCODE(s_setreg_b32, .execute = set_register, .unit = SIM_UNIT_SALU);
SIM_OPCODE(s_setreg_imm32_b32, .execute = set_register, .unit = SIM_UNIT_SALU);

static void set_indexing(sim_wave *wave, const sim_instruction *instruction) {
    const sim_operand *operands = instruction->operands;
    wave->mode &= ~(uint32_t)SIM_MODE_INDEXES;
    if (!instruction->operand_count)
        return;
    wave->mode |= SIM_MODE_INDEXES;
    wave->scalar[SIM_M0] = (wave->scalar[SIM_M0] & ~0xf0ffU) | (uint32_t)operands[1].bits << 12 |
                           (sim_scalar(wave, &operands[0]) & 0xff);
}

SIM_OPCODE(s_set_gpr_idx_on, .execute = set_indexing, .unit = SIM_UNIT_SALU, .flags = WRITES_M0);
SIM_OPCODE(s_set_gpr_idx_off, .execute = set_indexing, .unit = SIM_UNIT_SALU);
