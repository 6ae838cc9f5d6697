// Instructions that plain C++ does not reach, each against what it should leave in a lane.
#include <math.h>
#include <string.h>

#include "tests/tools/sim/rig.h"

#define WAIT "s_waitcnt vmcnt(0) lgkmcnt(0);"
#define ALL " row_mask:0xf bank_mask:0xf"
#define WORD(at) rig_in[at]
#define X(at) WORD(at)
#define Y(at) WORD(64 + (at))
#define BYTE(at) ((const uint8_t *)rig_in)[at]
#define HALF(at) (BYTE(at) | (uint32_t)BYTE((at) + 1) << 8)
#define UNALIGNED(at) (HALF(at) | HALF((at) + 2) << 16)

// Each starts with v2 = OLD, v4 = X(lane), v5 = Y(lane), and the first 512 bytes of `in` in LDS.
// It may use LDS from 1024 on. Its result is v2.
enum { OLD = 0x12345678 };

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Element j of the lane, as the transposing reads give it when lane t addresses bytes 8t on.
static uint32_t transposed(unsigned lane, unsigned first, unsigned bits) {
    uint32_t word = 0;
    for (unsigned j = first, t = lane % 16; j < first + 32 / bits; j++) {
        unsigned from = bits == 16 ? 4 * j + t / 4 : bits == 8 ? 2 * j + t / 8 : j;
        unsigned bit = (lane - t + from) * 64 + t % (64 / bits) * bits;
        word |= (WORD(bit / 32) >> bit % 32 & ((1U << bits) - 1)) << (j - first) * bits;
    }
    return word;
}

static uint32_t sum_before(unsigned lane) {
    return lane * (lane - 1) / 2;
}

// clang-format off
#define CROSS_LANE(CASE) \
    CASE("v_mov_b32_dpp v2, v4 quad_perm:[3,0,0,1]" ALL, X((lane & ~3) + "\3\0\0\1"[lane % 4])) \
    CASE("v_mov_b32_dpp v2, v4 row_shl:3" ALL, lane % 16 < 13 ? X(lane + 3) : OLD) \
    CASE("v_add_u32_dpp v2, v4, v5 row_shr:2" ALL " bound_ctrl:1", (lane % 16 >= 2 ? X(lane - 2) : 0) + Y(lane)) \
    CASE("v_mov_b32_dpp v2, v4 row_ror:4" ALL, X(lane / 16 * 16 + (lane + 12) % 16)) \
    CASE("v_mov_b32_dpp v2, v4 row_mirror" ALL, X(lane / 16 * 16 + 15 - lane % 16)) \
    CASE("v_mov_b32_dpp v2, v4 row_half_mirror row_mask:0xf bank_mask:0x6", lane % 16 >= 4 && lane % 16 < 12 ? X(lane / 8 * 8 + 7 - lane % 8) : OLD) \
    CASE("v_mov_b32_dpp v2, v4 row_bcast:15 row_mask:0xa bank_mask:0xf", lane / 16 % 2 ? X(lane / 16 * 16 - 1) : OLD) \
    CASE("v_mov_b32_dpp v2, v4 row_bcast:31 row_mask:0xc bank_mask:0xf", lane >= 32 ? X(31) : OLD) \
    CASE("v_mov_b32_dpp v2, v4 row_newbcast:5" ALL, X(lane / 16 * 16 + 5)) \
    CASE("v_mov_b32_dpp v2, v4 wave_shr:1" ALL, lane ? X(lane - 1) : OLD) \
    CASE("v_mov_b32_dpp v2, v4 wave_rol:1" ALL, X((lane + 1) % 64)) \
    CASE("v_permlane32_swap_b32 v4, v5; v_mov_b32 v2, v4", lane < 32 ? X(lane) : Y(lane - 32)) \
    CASE("v_permlane16_swap_b32 v4, v5; v_mov_b32 v2, v5", lane / 16 % 2 ? Y(lane) : X(lane + 16)) \
    CASE("v_swap_b32 v2, v5", Y(lane)) \
    CASE("v_readlane_b32 s20, v4, 9; v_writelane_b32 v2, s20, 40", lane == 40 ? X(9) : OLD) \
    CASE("s_mov_b64 exec, 48; v_readfirstlane_b32 s20, v4; s_mov_b64 exec, -1; v_mov_b32 v2, s20", X(4)) \
    CASE("v_mul_u32_u24 v3, 3, v1; ds_bpermute_b32 v2, v3, v4 offset:4", X((3 * lane + 1) % 64)) \
    CASE("ds_permute_b32 v2, v1, v4 offset:20", X((lane + 59) % 64)) \
    CASE("ds_swizzle_b32 v2, v4 offset:swizzle(SWAP,16)", X(lane ^ 16)) \
    CASE("ds_swizzle_b32 v2, v4 offset:swizzle(BROADCAST,8,3)", X(lane / 8 * 8 + 3)) \
    CASE("ds_swizzle_b32 v2, v4 offset:swizzle(BITMASK_PERM,\"0p1ip\")", X(((lane & 0x2b) | 4) ^ 2)) \
    CASE("v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, -1, v2", lane) \
    CASE("v_cmpx_lt_u32 vcc, 9, v0; v_mov_b32 v2, 1; s_mov_b64 exec, -1", lane > 9 ? 1 : OLD)

#define PARTS(CASE) \
    CASE("v_add_u32_sdwa v2, sext(v4), v5 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_2 src1_sel:WORD_1", (int8_t)(X(lane) >> 16) + (Y(lane) >> 16)) \
    CASE("v_mov_b32_sdwa v2, v4 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3", 0x12340078 | X(lane) >> 24 << 8) \
    CASE("v_mov_b32_sdwa v2, v4 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", (int8_t)X(lane) * 256) \
    CASE("v_accvgpr_write_b32 a1, v4; v_accvgpr_mov_b32 a2, a1; v_accvgpr_read_b32 v2, a2", X(lane)) \
    CASE("v_pk_mov_b32 v[2:3], v[4:5], v[4:5] op_sel:[1,0]", Y(lane)) \
    CASE("v_bitop3_b32 v2, v4, v5, v0 bitop3:0xca", (X(lane) & Y(lane)) | (~X(lane) & lane)) \
    CASE("v_perm_b32 v2, v4, v5, s21", (Y(lane) >> 8 & 0xff) | X(lane) >> 24 << 8 | 0xff000000) \
    CASE("s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b32 v2, v4; s_set_gpr_idx_off", Y(lane)) \
    CASE("s_mov_b32 m0, 2; s_movreld_b32 s20, 7; s_mov_b32 m0, 1; s_movrels_b32 s20, s21; v_mov_b32 v2, s20", 7) \
    CASE("s_mov_b64 exec, 6; s_andn2_wrexec_b64 s[20:21], 15; v_mov_b32 v2, s20; s_mov_b64 exec, -1", lane == 0 || lane == 3 ? 9 : OLD) \
    CASE("v_mov_b32 v3, 0x48c04038; v_cvt_pk_f32_fp8_sdwa v[6:7], v3 src0_sel:WORD_1; v_sub_f32 v2, v6, v7", bits_of(-6)) \
    CASE("v_cvt_pk_fp8_f32 v2, 1.0, -2.0 op_sel:[0,0,1]", 0xc0385678) \
    CASE("v_mov_b32 v3, 0xf300; v_cvt_scalef32_pk_bf16_fp4 v2, v3, 4.0 op_sel:[1,0,0]", 0xc1c040c0) \
    CASE("v_cvt_f32_u32 v3, v0; v_exp_f32 v2, -v3", bits_of(ldexpf(1, -(int)lane))) \
    CASE("v_ldexp_f32 v3, 1.0, v0; v_log_f32 v2, v3", bits_of((float)lane)) \
    CASE("v_ldexp_f32 v3, 4.0, v0; v_rcp_f32 v2, v3", bits_of(ldexpf(0.25F, -(int)lane))) \
    CASE("v_mov_b32 v3, 0xc3070000; v_exp_f32 v2, v3", 0) /* 2^-135 is flushed */ \
    CASE("v_mov_b32 v3, 0x3f808000; v_mov_b32 v6, 0x3f818000; v_cvt_pk_bf16_f32 v2, v3, v6", 0x3f823f80) \
    CASE("v_mov_b32 v3, 0x3f803fff; v_mov_b32 v6, 0x7f000000; v_cvt_pkrtz_f16_f32 v2, v3, v6", 0x7bff3c01) \
    CASE("v_mov_b32 v3, 0x40003c00; v_dot2_f32_f16 v2, v3, v3, 0.5", bits_of(5.5F))

#define MEMORY(CASE) \
    CASE("global_load_dword v2, v1, s[6:7] offset:3", UNALIGNED(4 * lane + 3)) \
    CASE("v_add_u32 v3, 8, v0; global_load_sbyte v2, v3, s[6:7] offset:-8", (int8_t)BYTE(lane)) \
    CASE("global_load_short_d16_hi v2, v1, s[6:7]", X(lane) << 16) /* ECC is on */ \
    CASE("global_load_dwordx3 a[0:2], v1, s[6:7];" WAIT "v_accvgpr_read_b32 v2, a2", WORD(lane + 2)) \
    CASE("s_mov_b32 s20, 64; buffer_load_ushort v2, v1, s[12:15], s20 offen offset:2", WORD(lane + 16) >> 16) \
    CASE("s_mov_b32 s14, 100; buffer_load_dwordx4 v[4:7], v1, s[12:15], 0 offen;" WAIT "v_mov_b32 v2, v6", lane + 2 < 25 ? WORD(lane + 2) : 0) \
    CASE("s_mov_b32 s14, 100; buffer_load_dword v2, v1, s[12:15], 40 offen", lane + 10 < 25 ? WORD(lane + 10) : 0) \
    CASE("s_or_b32 s13, s13, 12 << 16; s_mov_b32 s14, 20; buffer_load_dword v2, v0, s[12:15], 0 idxen offset:4", lane < 20 ? WORD(3 * lane + 1) : 0) \
    CASE("s_load_dwordx2 s[20:21], s[6:7], 0x14;" WAIT "v_mov_b32 v2, s21", WORD(6)) \
    CASE("s_mov_b32 s14, 12; s_buffer_load_dwordx2 s[20:21], s[12:15], 8;" WAIT "v_mov_b32 v2, s20; v_xor_b32 v2, s21, v2", WORD(2)) \
    CASE("v_add_u32 v3, 8192, v1; s_mov_b32 s14, 8192 + 42; buffer_store_dword v4, v3, s[12:15], 0 offen; global_load_dword v2, v3, s[6:7]", lane < 10 ? X(lane) : WORD(2048 + lane)) \
    CASE("s_mov_b64 exec, 1; v_mov_b32 v3, 9216; s_mov_b32 s14, 9216 + 4; buffer_store_dwordx2 v[4:5], v3, s[12:15], 0 offen; s_mov_b64 exec, -1; v_add_u32 v3, 9216, v1; global_load_dword v2, v3, s[6:7]", lane ? WORD(2304 + lane) : X(0)) \
    CASE("v_mov_b32 v3, 10240; v_mov_b32 v2, v0; buffer_atomic_add v2, v3, s[12:15], 0 offen sc0", WORD(2560) + sum_before(lane)) \
    CASE("v_add_u32 v3, 11264, v1; global_store_dword v3, v5, s[6:7]; global_atomic_cmpswap v3, v[4:5], s[6:7]; global_load_dword v2, v3, s[6:7]", X(lane)) \
    CASE("v_mov_b32 v3, 12288; v_mov_b32 v6, 0; global_store_dword v3, v6, s[6:7]; v_mov_b32 v6, 0x40003f80; global_atomic_pk_add_bf16 v3, v6, s[6:7]; global_load_dword v2, v3, s[6:7]", 0x43004280) \
    CASE("scratch_store_dwordx2 off, v[4:5], off offset:8; v_mov_b32 v3, 4; scratch_load_dword v2, v3, off offset:8", Y(lane)) \
    CASE("s_mov_b64 s[20:21], src_shared_base; v_mov_b32 v6, v1; v_mov_b32 v7, s21; flat_load_dword v2, v[6:7] offset:4", WORD(lane + 1)) \
    CASE("ds_read_i8 v2, v0 offset:5", (int8_t)BYTE(lane + 5)) \
    CASE("ds_read2_b32 v[6:7], v1 offset0:1 offset1:7;" WAIT "v_sub_u32 v2, v6, v7", WORD(lane + 1) - WORD(lane + 7)) \
    CASE("ds_write2st64_b32 v1, v4, v5 offset0:5 offset1:4; ds_read_b32 v2, v1 offset:1024", Y(lane)) \
    CASE("v_lshlrev_b32 v3, 1, v0; ds_write_b16_d16_hi v3, v4 offset:1024; ds_read_u16 v2, v3 offset:1024", X(lane) >> 16) \
    CASE("s_mov_b32 m0, 16; ds_read_addtid_b32 v2 offset:4", WORD(lane + 5)) \
    CASE("ds_write_b32 v1, v4 offset:1024; ds_cmpst_b32 v1, v4, v5 offset:1024; ds_max_rtn_u32 v2, v1, v4 offset:1024", Y(lane)) \
    CASE("v_lshlrev_b32 v3, 3, v0; ds_read_b64_tr_b16 v[6:7], v3;" WAIT "v_mov_b32 v2, v7", transposed(lane, 2, 16)) \
    CASE("v_lshlrev_b32 v3, 3, v0; ds_read_b64_tr_b8 v[2:3], v3", transposed(lane, 0, 8)) \
    CASE("v_lshlrev_b32 v3, 3, v0; ds_read_b64_tr_b4 v[6:7], v3;" WAIT "v_mov_b32 v2, v7", transposed(lane, 8, 4)) \
    CASE("s_mov_b32 m0, 1024; s_mov_b32 s14, 100; v_xor_b32 v3, 4, v1; buffer_load_dword v3, s[12:15], 0 offen lds;" WAIT "ds_read_b32 v2, v1 offset:1024", (lane ^ 1) < 25 ? WORD(lane ^ 1) : 0) \
    CASE("s_mov_b32 m0, 1024; global_load_lds_dwordx4 v1, s[6:7] offset:16;" WAIT "ds_read_b32 v2, v1 offset:1040", WORD(4 + lane / 4 + lane % 4)) \
    CASE("s_mov_b32 m0, 1024; global_load_lds_ubyte v0, s[6:7];" WAIT "ds_read_b32 v2, v1 offset:1024", BYTE(lane))
// clang-format on

#define CODE(code, value) code,
#define VALUE(code, value) *values++ = (uint32_t)(value);

// All of a list's cases run as one kernel.
static void check_cases(const char *const *codes, size_t count,
                        void (*expect)(uint32_t *values, unsigned lane)) {
    const char *code =
        "global_load_dword v8, v1, s[6:7]; global_load_dword v9, v1, s[6:7] offset:256;" WAIT
        "ds_write2st64_b32 v1, v8, v9 offset1:1; v_mov_b32 v10, v1;";
    for (size_t i = 0; i < count; i++)
        code =
            test_format("%s v_mov_b32 v2, %d; v_mov_b32 v4, v8; v_mov_b32 v5, v9;"
                        "s_mov_b32 s21, 0x0d0c0701; s_mov_b32 s13, s7; s_mov_b32 s14, s10; %s;" WAIT
                        "global_store_dword v10, v2, s[4:5]; v_add_u32 v10, 256, v10;",
                        code, OLD, codes[i]);
    for (size_t i = 0; i < RIG_WORDS; i++)
        rig_in[i] = rig_random();
    assert_string_equal(
        rig_run((rig_program){"gfx950", code, .lds_bytes = 4096, .scratch_bytes = 16}), "");
    for (unsigned lane = 0; lane < 64; lane++) {
        uint32_t values[RIG_WORDS / 64];
        expect(values, lane);
        for (size_t i = 0; i < count; i++)
            if (rig_out[i * 64 + lane] != values[i])
                fail_msg("%s: lane %u has %#x, not %#x", codes[i], lane, rig_out[i * 64 + lane],
                         values[i]);
    }
}

#define TEST_OF(name, CASES)                                                                       \
    static void name##_values(uint32_t *values, unsigned lane) {                                   \
        CASES(VALUE)                                                                               \
    }                                                                                              \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        static const char *const codes[] = {CASES(CODE)};                                          \
        check_cases(codes, COUNT(codes), name##_values);                                           \
    }

TEST_OF(data_moves_between_lanes, CROSS_LANE)
TEST_OF(parts_of_registers_and_special_functions, PARTS)
TEST_OF(loads_stores_and_atomics, MEMORY)

static void a_16_bit_load_keeps_the_other_half_only_without_ecc(void **state) {
    (void)state;
    rig_in[0] = 0x11112222;
    assert_string_equal(
        rig_run((rig_program){
            "gfx90a:sramecc-",
            .code = "v_mov_b32 v2, 0x3333; global_load_short_d16_hi v2, v1, s[6:7];" WAIT
                    "global_store_dword v1, v2, s[4:5]"}),
        "");
    assert_int_equal(rig_out[0], 0x22223333);
}

static void faults_name_their_cause(void **state) {
    (void)state;
    static const struct {
        const char *code, *words;
    } faults[] = {
        {"v_add_u32 v3, 16132, v1; global_store_dword v3, v0, s[4:5]", "lane 63 writes 4 bytes at"},
        {"v_add_u32 v3, 16130, v1; global_load_dword v2, v3, s[6:7]",
         "2 bytes past the end of in (16384 bytes)"},
        {"global_load_ubyte v2, v1, s[4:5] offset:-1", "1 bytes before the start of out"},
        {"s_mov_b32 s14, -1; s_mov_b32 s20, 16384; buffer_load_dword v2, off, s[12:15], s20",
         "past the end of in"},
        {"v_mov_b32 v2, 0; v_mov_b32 v3, 0; flat_load_dword v2, v[2:3]",
         "outside every allocation"},
        {"global_store_dword v1, v0, s[0:1]", "the kernel's arguments, which is read-only"},
        {"ds_read_b64 v[2:3], v1", "LDS address 252, and the workgroup has 256 bytes"},
        {"scratch_load_dword v2, off, off offset:16", "its 0 bytes of scratch"},
        {"s_mov_b32 m0, 0; buffer_load_dword v1, s[12:15], 2 offen lds",
         "a direct-to-LDS load needs a multiple of 4, and lane 0 reads byte 2 of in"},
        {"global_atomic_add v1, v0, s[4:5] offset:2", "misaligned"},
        {"v_lerp_u8 v2, v0, v0, v0", "unknown instruction: v_lerp_u8"},
        {"v_mfma_f32_16x16x4_4b_f16 a[0:15], v[2:3], v[2:3], 0", "only dense single-block MFMAs"},
        {".long 0xffffffff", "unknown instruction"},
        {"s_trap 2", "trapped"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        const char *fault = rig_run((rig_program){.code = faults[i].code, .lds_bytes = 256});
        assert_contains(fault, faults[i].words);
        assert_contains(fault, "wave 0 of workgroup (0, 0, 0) of kernel test");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_moves_between_lanes),
        cmocka_unit_test(parts_of_registers_and_special_functions),
        cmocka_unit_test(loads_stores_and_atomics),
        cmocka_unit_test(a_16_bit_load_keeps_the_other_half_only_without_ecc),
        cmocka_unit_test(faults_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
