// Runs small kernels on the simulator, through HIP's API.
#ifndef WT_TESTS_SIM_RIG_H
#define WT_TESTS_SIM_RIG_H

#include "tests/support/support.h"
#include "tools/sim/hip/hip.h"
#include "tools/sim/wavetile_sim.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define assert_hip(call) rig_assert_hip(call, __FILE__, __LINE__)
void rig_assert_hip(hipError_t result, const char *file, int line);

extern const char *const rig_targets[4];

// Replaces the devices and puts all settings back.
const wtsim_api *rig_reset(const char *devices);

// The code object of a file in kernels/, compiled once for each target and set of flags.
const char *rig_compile(const char *file, const char *target, const char *flags);

// A kernel `test(out, in)` in assembly. Its code starts with these registers:
//   s2 the workgroup       s[4:5] out    s[8:11] a buffer descriptor of out
//   v0 the thread, v1 4*v0 s[6:7] in     s[12:15] one of in
// Instructions may be separated by ';'. Each is a line of "test.s", counted from 1.
typedef struct {
    const char *target; // default: gfx942
    const char *code;
    unsigned waves, workgroups; // default: 1
    unsigned lds_bytes, scratch_bytes;
} rig_program;

enum { RIG_WORDS = 4096 };
extern uint32_t rig_in[RIG_WORDS], rig_out[RIG_WORDS];

const char *rig_assemble(rig_program program);

// Runs a kernel (out, in) on the current device, with rig_in, and with zeros in rig_out.
// Returns its fault, or "".
const char *rig_launch(const char *code_object, const char *name, unsigned workgroups,
                       unsigned threads);

// Assembles and launches, on a fresh device of the program's target.
const char *rig_run(rig_program program);

uint32_t rig_random(void);

#endif
