#include "tools/sim/fault.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tools/sim/workgroup.h"

sim_phrase sim_describe_instruction(const sim_instruction *instruction) {
    const co_instruction *text = instruction->text;
    char line[200] = "";
    if (text->file && text->line)
        snprintf(line, sizeof line, " (%s:%u)", text->file, text->line);
    sim_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "`%s%s%s` at 0x%" PRIx64 "%s", text->mnemonic,
             *text->operands ? " " : "", text->operands, text->address, line);
    return phrase;
}

sim_phrase sim_describe_workgroup(const sim_launch *launch, uint64_t workgroup) {
    sim_coordinates at = sim_split_index(workgroup, launch->dimensions.grid);
    sim_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "workgroup (%u, %u, %u)", at.axis[0], at.axis[1],
             at.axis[2]);
    return phrase;
}

sim_phrase sim_describe_register(unsigned number) {
    sim_phrase phrase = {"vcc"};
    if (number >= SIM_VGPR0)
        snprintf(phrase.text, sizeof phrase.text, "%c%u", number >= SIM_AGPR0 ? 'a' : 'v',
                 number % SIM_VGPR0);
    else if (number / 2 != SIM_VCC / 2)
        snprintf(phrase.text, sizeof phrase.text, "s%u", number);
    return phrase;
}

void sim_fail(sim_wave *wave, const char *format, ...) {
    sim_workgroup *group = wave->group;
    wave->state = SIM_FAULTED;
    if (group->has_fault)
        return;
    char message[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    group->has_fault = true;
    group->fault.is_bad_address = false;
    snprintf(group->fault.text, sizeof group->fault.text,
             "%s\n  in %s\n  by wave %u of %.60s of kernel %.200s", message,
             sim_describe_instruction(wave->current).text, wave->index,
             sim_describe_workgroup(wave->launch, group->index).text, wave->launch->kernel->name);
}

void sim_fail_address(sim_wave *wave, const char *verb, uint64_t lane, uint64_t address,
                      uint64_t bytes) {
    bool is_first = !wave->group->has_fault;
    sim_fail(wave, "out of bounds: lane %" PRIu64 " %s %" PRIu64 " bytes at 0x%" PRIx64 ", %s",
             lane, verb, bytes, address, sim_describe_address(address, bytes).text);
    wave->group->fault.is_bad_address |= is_first;
}
