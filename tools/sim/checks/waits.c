#include "tools/sim/checks/waits.h"

#include <stdio.h>

#include "tools/sim/isa/opcode.h"

sim_wait_text sim_describe_wait(const sim_counters *counters, sim_operation operation) {
    uint32_t later = counters->issued[operation.queue] - operation.number;
    sim_wait_text wait;
    snprintf(wait.text, sizeof wait.text, "s_waitcnt %s(%u)",
             operation.queue == SIM_QUEUE_VMEM ? "vmcnt" : "lgkmcnt",
             operation.queue == SIM_QUEUE_SMEM ? 0 : later);
    return wait;
}

// Loads of the queue `follows` are no obstacle, since they land first.
static bool check_registers(const sim_counters *counters, sim_wave *wave, sim_registers registers,
                            const char *verb, sim_queue follows) {
    for (unsigned number = registers.first; number < registers.first + registers.count; number++) {
        const sim_operation *load = &counters->loads[number];
        if (load->number <= counters->complete[load->queue] || load->queue == follows)
            continue;
        sim_fail(wave, "missing wait: %.8s is %s before the %s that covers its load, %s",
                 sim_describe_register(number).text, verb, sim_describe_wait(counters, *load).text,
                 sim_describe_instruction(load->instruction).text);
        return false;
    }
    return true;
}

bool sim_check_waits(const sim_counters *counters, sim_wave *wave,
                     const sim_instruction *instruction) {
    if (memcmp(counters->issued, counters->complete, sizeof counters->issued) == 0)
        return true;
    for (unsigned i = 0; i < instruction->read_count; i++)
        if (!check_registers(counters, wave, instruction->reads[i], "read", SIM_QUEUE_COUNT))
            return false;
    sim_queue follows = instruction->unit == SIM_UNIT_VMEM  ? SIM_QUEUE_VMEM
                        : instruction->unit == SIM_UNIT_LDS ? SIM_QUEUE_LDS
                                                            : SIM_QUEUE_COUNT;
    for (unsigned i = 0; i < instruction->write_count; i++)
        if (!check_registers(counters, wave, instruction->writes[i], "overwritten", follows))
            return false;
    return true;
}

static void leave_at_most(sim_counters *counters, sim_queue queue, uint32_t count) {
    if (counters->issued[queue] - counters->complete[queue] > count)
        counters->complete[queue] = counters->issued[queue] - count;
}

sim_queue sim_queue_of(const sim_wave *wave, const sim_instruction *instruction) {
    if (instruction->unit == SIM_UNIT_SMEM)
        return SIM_QUEUE_SMEM;
    bool is_flat_to_lds = instruction->traits & SIM_FLAT && wave->access.lds_count;
    return instruction->unit == SIM_UNIT_LDS || is_flat_to_lds ? SIM_QUEUE_LDS : SIM_QUEUE_VMEM;
}

static void issue(sim_counters *counters, const sim_wave *wave,
                  const sim_instruction *instruction) {
    sim_queue queue = sim_queue_of(wave, instruction);
    sim_operation operation = {wave->current, ++counters->issued[queue], queue};
    // A full counter holds up the next instruction until the oldest is complete.
    if (queue != SIM_QUEUE_SMEM)
        leave_at_most(counters, queue, queue == SIM_QUEUE_VMEM ? SIM_MAX_VMCNT : SIM_MAX_LGKMCNT);
    if (!instruction->result_count || (queue != SIM_QUEUE_SMEM && !sim_exec(wave)))
        return;
    sim_registers result = instruction->operands[0].registers;
    for (unsigned i = 0; i < result.count; i++)
        counters->loads[result.first + i] = operation;
}

void sim_count_instruction(sim_counters *counters, const sim_wave *wave,
                           const sim_instruction *instruction) {
    sim_unit unit = instruction->unit;
    if (unit == SIM_UNIT_VMEM || unit == SIM_UNIT_LDS || unit == SIM_UNIT_SMEM) {
        issue(counters, wave, instruction);
    } else if (unit == SIM_UNIT_WAIT) {
        leave_at_most(counters, SIM_QUEUE_VMEM, instruction->vmcnt);
        leave_at_most(counters, SIM_QUEUE_LDS, instruction->lgkmcnt);
        if (instruction->lgkmcnt == 0)
            leave_at_most(counters, SIM_QUEUE_SMEM, 0);
    }
}

void sim_count_barrier(sim_counters *counters, bool has_ended) {
    memcpy(counters->issued_at_barrier, counters->issued, sizeof counters->issued);
    memcpy(counters->complete_at_barrier, has_ended ? counters->issued : counters->complete,
           sizeof counters->complete);
}
