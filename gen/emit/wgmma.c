// Prints what GEMM and attention share on wgmma: the instruction, and who has the registers.
#include "gen/emit/emit.h"
#include "gen/hopper/hopper.h"

static const char *ptx_type(wt_type type) {
    return type == WT_I8 ? "s8" : type == WT_I32 ? "s32" : wt_types[type].name;
}

// Its operands are numbered: the sums, whether to add, B's descriptor, and A's or its registers.
static void emit_assembly(wt_emitter *e, const wt_wgmma *wgmma) {
    enum { PER_LINE = 16 };
    int sums = wgmma->columns / 2;
    wt_type element = wgmma->types[WT_COLUMNS], sum = wt_types[element].accumulator;
    WT_PRINT(e,
             "        \"{.reg .pred adds; setp.ne.u32 adds, %%%d, 0;\"\n"
             "        \"wgmma.mma_async.sync.aligned.m64n%dk%d.%s.%s.%s {\"",
             sums, wgmma->columns, e->plan->tiling.instruction->k, ptx_type(sum),
             ptx_type(wgmma->types[WT_ROWS]), ptx_type(element));
    for (int i = 0; i < sums; i++)
        WT_PRINT(e, "%s%%%d%s%s", i % PER_LINE ? "" : "\n        \"", i, i < sums - 1 ? "," : "",
                 (i + 1) % PER_LINE ? "" : "\"");
    WT_PRINT(e,
             wgmma->rows_in_registers ? "\n        \"}, {%%%d, %%%d, %%%d, %%%d}"
                                      : "\n        \"}, %%%d",
             sums + 2, sums + 3, sums + 4, sums + 5);
    WT_PRINT(e, ", %%%d, adds%s", sums + 1, sum == WT_F32 ? ", 1, 1" : "");
    // Whether each 16-bit operand in LDS is to be turned.
    for (wt_side side = 0; side < WT_SIDES && wt_type_bytes(element) == 2; side++)
        if (side == WT_COLUMNS || !wgmma->rows_in_registers)
            WT_PRINT(e, ", %d", !wgmma->along_k[side]);
    WT_PRINT(e, ";}\"");
}

void wt_emit_wgmma_call(wt_emitter *e, const wt_wgmma *wgmma) {
    char kind = wt_types[wgmma->types[WT_COLUMNS]].is_float ? 'f' : 'r';
    WT_PRINT(e,
             "\ntemplate <class Row>\n"
             "WT_INLINE void %s(Row &upper, Row &lower, %s a, u64 b, bool adds) {\n"
             "#define WT_SUMS(i) \"+%c\"(upper[i][0]), \"+%c\"(upper[i][1]), "
             "\"+%c\"(lower[i][0]), \"+%c\"(lower[i][1])\n    asm volatile(\n",
             wgmma->name, wgmma->rows_in_registers ? "Piece" : "u64", kind, kind, kind, kind);
    emit_assembly(e, wgmma);
    for (int i = 0; i < wgmma->columns / 8; i++)
        WT_PRINT(e, "%sWT_SUMS(%d)", i == 0 ? "\n        : " : i % 4 ? ", " : ",\n          ", i);
    WT_PRINT(e, "\n        : \"r\"((u32)adds), \"l\"(b), %s);\n#undef WT_SUMS\n}\n",
             wgmma->rows_in_registers ? "\"r\"(a[0]), \"r\"(a[1]), \"r\"(a[2]), \"r\"(a[3])"
                                      : "\"l\"(a)");
}

void wt_emit_register_split(wt_emitter *e) {
    wt_register_split registers = wt_split_registers(e->plan);
    WT_PRINT(e, "constexpr int PRODUCER_REGISTERS = %d, CONSUMER_REGISTERS = %d;\n",
             registers.producer, registers.consumer);
}
