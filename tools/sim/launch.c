// Prepares what a kernel finds in memory when it starts.
#include "tools/sim/launch.h"

#include <string.h>
#include <sys/param.h>

#include "tools/sim/wave.h"

// Compilers widen loads of the last arguments, which the runtime's padding makes safe.
enum { ARGUMENT_PADDING = 64, MAX_SCRATCH_BYTES = 1 << 17 };

// hsa_kernel_dispatch_packet_t
typedef struct {
    uint16_t header, axes, block[3], reserved0;
    uint32_t threads[3], scratch_bytes, lds_bytes;
    uint64_t kernel, arguments, reserved1, signal;
} dispatch_packet;

static uint16_t count_axes(const sim_dimensions *dimensions) {
    uint16_t axes = 3;
    while (axes > 1 && dimensions->grid[axes - 1] == 1 && dimensions->block[axes - 1] == 1)
        axes--;
    return axes;
}

// Hidden arguments that are not listed here, such as the printf buffer, are 0.
static uint64_t hidden_value(const sim_launch *launch, const char *kind) {
    const sim_dimensions *size = &launch->dimensions;
    const struct {
        const char *kind;
        uint64_t value;
    } values[] = {
        {"hidden_block_count_x", size->grid[0]},
        {"hidden_block_count_y", size->grid[1]},
        {"hidden_block_count_z", size->grid[2]},
        {"hidden_group_size_x", size->block[0]},
        {"hidden_group_size_y", size->block[1]},
        {"hidden_group_size_z", size->block[2]},
        {"hidden_grid_dims", count_axes(size)},
        {"hidden_dynamic_lds_size", size->dynamic_lds_bytes},
        {"hidden_shared_base", SIM_LDS_APERTURE},
        {"hidden_private_base", SIM_SCRATCH_APERTURE},
    };
    for (size_t i = 0; i < SIM_COUNT(values); i++)
        if (strcmp(values[i].kind, kind) == 0)
            return values[i].value;
    return 0;
}

static sim_allocation *allocate_constant(const sim_launch *launch, size_t size, const char *name) {
    sim_allocation *allocation = sim_allocate(size, launch->module->image->device, name);
    if (allocation)
        allocation->is_read_only = allocation->is_internal = true;
    return allocation;
}

static bool place_arguments(sim_launch *launch, const void *arguments, size_t bytes) {
    const co_kernel *kernel = launch->kernel;
    size_t size = MAX(bytes, kernel->kernarg_bytes) + ARGUMENT_PADDING;
    launch->arguments = allocate_constant(launch, size, "the kernel's arguments");
    if (!launch->arguments)
        return false;
    if (bytes)
        memcpy(launch->arguments->bytes, arguments, bytes);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const co_argument *argument = &kernel->arguments[i];
        uint64_t value = hidden_value(launch, argument->kind);
        if (co_is_hidden(argument))
            memcpy(launch->arguments->bytes + argument->offset, &value,
                   MIN(argument->size, sizeof value));
    }
    return true;
}

static bool place_packet(sim_launch *launch) {
    if (!(launch->kernel->descriptor.properties & CO_WANTS_DISPATCH_POINTER))
        return true;
    dispatch_packet packet = {.axes = count_axes(&launch->dimensions),
                              .scratch_bytes = launch->kernel->scratch_bytes,
                              .lds_bytes = launch->lds_bytes,
                              .arguments = launch->arguments->address};
    for (int axis = 0; axis < 3; axis++) {
        packet.block[axis] = (uint16_t)launch->dimensions.block[axis];
        packet.threads[axis] = launch->dimensions.grid[axis] * launch->dimensions.block[axis];
    }
    launch->packet = allocate_constant(launch, sizeof packet, "the dispatch packet");
    if (launch->packet)
        memcpy(launch->packet->bytes, &packet, sizeof packet);
    return launch->packet;
}

static bool check_fit(const sim_launch *launch, uint64_t lds_bytes, co_error *error) {
    const co_kernel *kernel = launch->kernel;
    co_processor processor = launch->device.target.processor;
    const sim_chip *chip = sim_chip_of(processor);
    if (lds_bytes > chip->lds_bytes)
        return co_fail(error, "kernel %s needs %llu bytes of LDS, and %s has %u", kernel->name,
                       (unsigned long long)lds_bytes, co_processor_name(processor),
                       chip->lds_bytes);
    if (!sim_workgroups_per_cu(processor, kernel, launch->waves, launch->lds_bytes))
        return co_fail(error, "%u waves of kernel %s, with %u registers each, do not fit a CU",
                       launch->waves, kernel->name, kernel->allocated_vgprs);
    if (kernel->scratch_bytes > MAX_SCRATCH_BYTES)
        return co_fail(error, "kernel %s needs %u bytes of scratch per lane; the limit is %d",
                       kernel->name, kernel->scratch_bytes, MAX_SCRATCH_BYTES);
    return sim_module_instruction(launch->module, kernel->address) ||
           co_fail(error, "the code object is damaged: kernel %s starts at no instruction",
                   kernel->name);
}

bool sim_launch_init(sim_launch *launch, sim_device device, const sim_module *module,
                     const co_kernel *kernel, sim_dimensions dimensions, const void *arguments,
                     size_t argument_bytes, co_error *error) {
    const uint32_t *grid = dimensions.grid, *block = dimensions.block;
    uint64_t lds_bytes = (uint64_t)kernel->lds_bytes + dimensions.dynamic_lds_bytes;
    double threads = (double)block[0] * block[1] * block[2];
    *launch = (sim_launch){.device = device,
                           .module = module,
                           .kernel = kernel,
                           .dimensions = dimensions,
                           .workgroups = (uint64_t)grid[0] * grid[1] * grid[2],
                           .waves = howmany(block[0] * block[1] * block[2], SIM_LANES),
                           .lds_bytes = (uint32_t)lds_bytes};
    if (!launch->workgroups || threads < 1 || threads > SIM_MAX_WAVES * SIM_LANES)
        return co_fail(error, "a launch needs at least one workgroup, of 1 to %d threads",
                       SIM_MAX_WAVES * SIM_LANES);
    if (!check_fit(launch, lds_bytes, error))
        return false;
    if (place_arguments(launch, arguments, argument_bytes) && place_packet(launch))
        return true;
    sim_launch_release(launch);
    return co_fail(error, "out of memory");
}

void sim_launch_release(sim_launch *launch) {
    sim_free(launch->arguments);
    sim_free(launch->packet);
    launch->arguments = launch->packet = NULL;
}
