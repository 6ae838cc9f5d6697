#include "tools/sim/module.h"

#include <stdlib.h>
#include <string.h>

#include "tools/sim/isa/decode.h"

static bool map_image(sim_module *module, int device, co_error *error) {
    const co_object *object = module->object;
    module->image = sim_allocate(object->image_size, device, "the code object");
    if (!module->image)
        return co_fail(error, "out of memory");
    module->image->is_internal = true;
    memcpy(module->image->bytes, object->image, object->image_size);
    for (size_t i = 0; i < object->relocation_count; i++) {
        uint64_t value = module->image->address + object->relocations[i].addend;
        memcpy(module->image->bytes + object->relocations[i].address, &value, sizeof value);
    }
    return true;
}

static bool decode_all(sim_module *module, co_error *error) {
    size_t count = module->disassembly->count;
    module->instructions = calloc(count + 1, sizeof *module->instructions);
    if (!module->instructions)
        return co_fail(error, "out of memory");
    for (size_t i = 0; i < count; i++) {
        const co_instruction *text = &module->disassembly->instructions[i];
        sim_instruction *instruction = &module->instructions[i];
        sim_decode(module->object->target.processor, text, instruction);
        if (text->is_branch)
            instruction->target = sim_module_instruction(module, text->branch_target);
        if (text->is_branch && !instruction->target)
            instruction->problem = "no instruction starts at this branch's target";
    }
    module->instructions[count] =
        (sim_instruction){.text = &module->disassembly->instructions[count - 1],
                          .problem = "the wave ran past the last instruction without an s_endpgm"};
    return true;
}

sim_module *sim_module_load(co_object *object, int device, co_error *error) {
    sim_module *module = calloc(1, sizeof *module);
    if (!module) {
        co_free(object);
        co_fail(error, "out of memory");
        return NULL;
    }
    module->object = object;
    module->disassembly = co_disassemble(object, error);
    if (module->disassembly && decode_all(module, error) && map_image(module, device, error))
        return module;
    sim_module_unload(module);
    return NULL;
}

void sim_module_unload(sim_module *module) {
    if (!module)
        return;
    sim_free(module->image);
    free(module->instructions);
    co_disassembly_free(module->disassembly);
    co_free(module->object);
    free(module);
}

const sim_instruction *sim_module_instruction(const sim_module *module, uint64_t address) {
    const co_disassembly *disassembly = module->disassembly;
    size_t index = co_instruction_index(disassembly, address);
    return index < disassembly->count && disassembly->instructions[index].address == address
               ? &module->instructions[index]
               : NULL;
}
