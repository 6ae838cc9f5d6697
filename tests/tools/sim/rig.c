#include "tests/tools/sim/rig.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const rig_targets[4] = {"gfx908", "gfx90a", "gfx942", "gfx950"};
uint32_t rig_in[RIG_WORDS], rig_out[RIG_WORDS];

void rig_assert_hip(hipError_t result, const char *file, int line) {
    if (result)
        fail_msg("%s:%d: %s: %s", file, line, hipGetErrorName(result),
                 wtsim_get_api()->last_fault());
}

const wtsim_api *rig_reset(const char *devices) {
    const wtsim_api *sim = wtsim_get_api();
    if (!sim->set_devices(devices))
        fail_msg("%s", sim->last_fault());
    sim->set_quiet(true);
    sim->set_seed(0);
    sim->set_checks(WTSIM_CHECK_ALL);
    sim->set_instruction_limit(0);
    return sim;
}

static void expect_success(test_result result) {
    if (result.status)
        fail_msg("%s", result.err);
}

const char *rig_compile(const char *file, const char *target, const char *flags) {
    const char *path = test_scratch_path(test_format("%s-%s%s.co", file, target, flags));
    if (access(path, F_OK) != 0)
        expect_success(test_shell(
            "clang-22 -x hip --offload-arch=%s --cuda-device-only --no-gpu-bundle-output -nogpuinc "
            "-nogpulib -O3 -ffp-contract=off -gline-tables-only %s '%s/%s' -o '%s'",
            target, flags, test_source_path("tests/tools/sim/kernels"), file, path));
    return path;
}

const char *rig_assemble(rig_program program) {
    static unsigned count;
    const char *target = program.target ? program.target : "gfx942";
    const char *path = test_scratch_path(test_format("program-%u", count++));
    char *lines = strdup(program.code);
    for (char *end = lines; (end = strchr(end, ';'));)
        *end = '\n';
    const char *text = test_format(
        ".text\n.globl test\n.p2align 8\n.type test,@function\ntest:\n"
        "s_load_dwordx4 s[4:7], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_waitcnt lgkmcnt(0)\n"
        "s_mov_b64 s[8:9], s[4:5]\ns_mov_b32 s10, %zu\ns_mov_b32 s11, 0x20000\n"
        "s_mov_b64 s[12:13], s[6:7]\ns_mov_b64 s[14:15], s[10:11]\n"
        "# 1 \"test.s\"\n%s\ns_endpgm\n"
        ".rodata\n.p2align 6\n.amdhsa_kernel test\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n"
        ".amdhsa_group_segment_fixed_size %u\n.amdhsa_private_segment_fixed_size %u\n"
        ".amdhsa_next_free_vgpr 96\n.amdhsa_next_free_sgpr 64\n.amdhsa_float_denorm_mode_32 3\n"
        "%s.end_amdhsa_kernel\n"
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n"
        "- {.name: test, .symbol: test.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,\n"
        "   .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,\n"
        "   .sgpr_count: 64, .vgpr_count: 96, .max_flat_workgroup_size: 512, .args: [\n"
        "     {.offset: 0, .size: 8, .value_kind: global_buffer},\n"
        "     {.offset: 8, .size: 8, .value_kind: global_buffer}]}\n.end_amdgpu_metadata\n",
        sizeof rig_in, lines, program.lds_bytes, program.scratch_bytes,
        strncmp(target, "gfx908", 6) == 0 ? "" : ".amdhsa_accum_offset 64\n");

    free(lines);
    test_write_file(test_format("%s.s", path), text, strlen(text));
    expect_success(
        test_shell("llvm-mc-22 -g -triple=amdgcn-amd-amdhsa -mcpu=%.6s -filetype=obj '%s.s' "
                   "-o '%s.o' && ld.lld-22 -shared '%s.o' -o '%s'",
                   target, path, path, path, path));
    return path;
}

const char *rig_launch(const char *code_object, const char *name, unsigned workgroups,
                       unsigned threads) {
    const wtsim_api *sim = wtsim_get_api();
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    void *in = NULL, *out = NULL, *parameters[] = {&out, &in};
    assert_hip(hipModuleLoad(&module, code_object));
    assert_hip(hipModuleGetFunction(&function, module, name));
    assert_hip(hipMalloc(&in, sizeof rig_in));
    assert_hip(hipMalloc(&out, sizeof rig_out));
    assert_true(sim->name_allocation(in, "in") && sim->name_allocation(out, "out"));
    assert_hip(hipMemcpy(in, rig_in, sizeof rig_in, hipMemcpyHostToDevice));
    assert_hip(hipModuleLaunchKernel(function, workgroups, 1, 1, threads, 1, 1, 0, NULL, parameters,
                                     NULL));
    const char *fault = hipDeviceSynchronize() ? test_format("%s", sim->last_fault()) : "";
    assert_hip(hipMemcpy(rig_out, out, sizeof rig_out, hipMemcpyDeviceToHost));
    assert_hip(hipFree(in));
    assert_hip(hipFree(out));
    assert_hip(hipModuleUnload(module));
    return fault;
}

const char *rig_run(rig_program program) {
    rig_reset(program.target ? program.target : "gfx942");
    return rig_launch(rig_assemble(program), "test", program.workgroups ? program.workgroups : 1,
                      64 * (program.waves ? program.waves : 1));
}

uint32_t rig_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}
