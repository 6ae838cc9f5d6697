// The table of instructions against AMD's Matrix Instruction Calculator.
#include <stdlib.h>
#include <string.h>

#include "gen/instructions.h"
#include "tests/support/support.h"

static const char *const families[] = {"cdna1", "cdna2", "cdna3"};

static const char *mnemonic_of(const wt_instruction *instruction, int target) {
    if (target < WT_GFX942)
        return test_format("v_%s", strstr(instruction->builtin, "mfma"));
    return test_format("v_mfma_%s_%dx%dx%d_%s",
                       wt_types[wt_types[instruction->type].accumulator].name, instruction->m,
                       instruction->n, instruction->k,
                       instruction->formats ? "fp8_fp8" : wt_types[instruction->type].name);
}

// As the calculator lists them: "row:column" for each of a lane's elements.
static void print_elements(FILE *out, const wt_instruction *instruction, char operand, int lane) {
    int per_lane = operand == 'D' ? wt_result_sums(instruction, wt_targets)
                                  : wt_operand_elements(instruction, wt_targets);
    for (int e = 0; e < per_lane; e++) {
        int line = lane % instruction->m, k = lane / instruction->m * per_lane + e;
        int m = wt_bits_apply(&instruction->result->m_of_lane, lane) |
                wt_bits_apply(&instruction->result->m_of_sum, e);
        fprintf(out, "%s%d:%d", e ? " " : "",
                operand == 'A'   ? line
                : operand == 'B' ? k
                                 : m,
                operand == 'A' ? k : line);
    }
}

static void expect_lanes(const char *table, const wt_instruction *instruction, int target) {
    const char *start = test_format("\n%s,%s,", families[target], mnemonic_of(instruction, target));
    const char *listed = strstr(table, start);
    assert_non_null(listed);
    char *ours = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&ours, &length);
    for (int i = 0; i < 3 * 64; i++) {
        fprintf(out, "%s%c,%d,", start, "ABD"[i / 64], i % 64);
        print_elements(out, instruction, "ABD"[i / 64], i % 64);
    }
    fputc('\n', out);
    fclose(out);
    assert_string_equal(ours, test_format("%.*s", (int)length, listed));
    free(ours);
}

static void layouts_and_cycles_are_the_calculators(void **state) {
    (void)state;
    const char *lanes = test_read_file(test_data_path("matrix-lanes.csv"), NULL);
    const char *timings = test_read_file(test_data_path("matrix-instructions.csv"), NULL);
    int compared = 0;
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++) {
        for (int target = WT_GFX908; target <= WT_GFX942; target++) {
            if (!row->cycles[target])
                continue;
            expect_lanes(lanes, row, target);
            assert_contains(timings, test_format("%s,%s,%d,%d,%d,%d,", families[target],
                                                 mnemonic_of(row, target), row->m, row->n, row->k,
                                                 row->cycles[target]));
            compared++;
        }
    }
    assert_true(compared >= 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(layouts_and_cycles_are_the_calculators)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
