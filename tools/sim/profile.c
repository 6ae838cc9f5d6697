#include "tools/sim/profile.h"

#include <stdlib.h>

#include "tools/codeobject/loop.h"
#include "tools/sim/banks.h"

typedef struct {
    const sim_launch *launch;
    wtsim_profile_row *rows; // one for each instruction of the module
} profile;

static bool count_instruction(void *user, const sim_event *event) {
    const profile *p = user;
    wtsim_profile_row *row = &p->rows[event->instruction - p->launch->module->instructions];
    row->executions++;
    for (unsigned i = 0; event->access && i < event->access->lds_count; i++) {
        sim_bank_cycles cycles =
            sim_count_bank_cycles(p->launch->device.target.processor, &event->access->lds[i]);
        row->lds_cycles += cycles.cycles;
        row->lds_conflict_cycles += cycles.conflict_cycles;
    }
    return true;
}

static void report_rows(const profile *p, wtsim_profile_callback callback, void *user) {
    const sim_module *module = p->launch->module;
    const co_kernel *kernel = p->launch->kernel;
    co_range loop = {0};
    bool has_loop = co_find_main_loop(module->object, module->disassembly, kernel, &loop);
    size_t end = co_instruction_index(module->disassembly, kernel->end);
    for (size_t i = co_instruction_index(module->disassembly, kernel->address); i < end; i++) {
        const co_instruction *text = &module->disassembly->instructions[i];
        wtsim_profile_row *row = &p->rows[i];
        row->address = text->address;
        row->mnemonic = text->mnemonic;
        row->operands = text->operands;
        row->in_main_loop = has_loop && text->address >= loop.first && text->address < loop.end;
        callback(user, row);
    }
}

bool sim_profile(const sim_launch *launch, const uint64_t *workgroups, size_t count,
                 wtsim_profile_callback callback, void *user, sim_fault *fault) {
    profile p = {launch, calloc(launch->module->disassembly->count, sizeof *p.rows)};
    const sim_observer observer = {count_instruction, &p, .skip_mfma = true};
    bool succeeded = p.rows;
    *fault = (sim_fault){.text = "out of memory"};
    for (size_t i = 0; succeeded && i < count; i++) {
        *fault = (sim_fault){.text = "a workgroup to be profiled is outside the grid"};
        succeeded = workgroups[i] < launch->workgroups &&
                    sim_observe_workgroup(launch, workgroups[i], &observer, fault);
    }
    if (succeeded)
        report_rows(&p, callback, user);
    free(p.rows);
    return succeeded;
}
