// The specs of docs/porting.md, and the example files that it links to.
#include <string.h>

#include "tests/kernels/sweep.h"

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// A row's last cell completes the spec above its table.
static void every_row_of_the_page_runs(void **state) {
    (void)state;
    const char *page = test_read_file(test_source_path("docs/porting.md"), NULL), *above = NULL;
    int rows = 0;
    for (const char *line = page; *line; line = next_line(line)) {
        const char *row = test_format("%.*s", (int)strcspn(line, "\n"), line);
        if (starts_with(line, "```wt\n")) {
            const char *start = next_line(line);
            above = test_format("%.*s", (int)(strstr(start, "```") - start), start);
        } else if (*row == '|' && strstr(row, "out ")) {
            const char *end = strrchr(row, '`'), *cell = memrchr(row, '`', (size_t)(end - row));
            sweep_spec(test_format("%s%.*s", above, (int)(end - cell - 1), cell + 1));
            rows++;
        }
    }
    assert_int_equal(rows, 23 + 6 + 20 + 7 + 5);
    sweep_finish();
}

static void run_every_kernel(const char *path, int expected) {
    const char *text = test_read_file(test_source_path(path), NULL);
    int count = 0;
    for (const char *line = text; *line; line = next_line(line)) {
        if (!starts_with(line, "kernel "))
            continue;
        const char *name = line + strlen("kernel ");
        for (int target = 0; target < trial_target_count(); target++)
            sweep_kernel(target, text, test_format("%.*s", (int)strcspn(name, "\n"), name));
        count++;
    }
    assert_int_equal(count, expected);
    sweep_finish();
}

static void epilogue_examples_run_on_every_target(void **state) {
    (void)state;
    run_every_kernel("docs/examples/epilogues.wt", 6);
}

static void quantised_examples_run_on_every_target(void **state) {
    (void)state;
    run_every_kernel("docs/examples/quantised.wt", 5);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_of_the_page_runs),
        cmocka_unit_test(epilogue_examples_run_on_every_target),
        cmocka_unit_test(quantised_examples_run_on_every_target),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
