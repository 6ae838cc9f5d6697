// Seeded mutations of good specs. Each is refused at a real place, or prints and reads back.
#include <stdlib.h>
#include <string.h>

#include "tests/gen/spec/fixture.h"

enum { ROOM = 1024 };

static const char *const seeds[] = {
    "kernel x\r\nin a bf16[batch,m,k]; in b bf16[k,n] # note\nin s f32; in c f32[n]\n"
    "let t = dot(a, b)*s + c\nout d f16[batch,n,m] = gelu(t)*t - -(c/3 - 1e-3)*(s + -2)",
    "in a i8[m,k];in b i8[n,k];in s i32;in c u8[];out d i8[m,n]=relu(s*(dot(a,b)-(c*7-s))+s*c)",
    GEMM "size k=64\nhint m=1..64,n=8\nschedule arch=gfx942,gfx950 tile=64x64x32 stream_k=on",
};

static const char *const pieces[] = {"(",
                                     ")",
                                     "[",
                                     "]",
                                     ",",
                                     ";",
                                     "\n",
                                     "\r",
                                     "#",
                                     "=",
                                     "..",
                                     " ",
                                     "-",
                                     "+s",
                                     "*s",
                                     "/c",
                                     "*c",
                                     "-1",
                                     "0",
                                     "*0.0",
                                     ".5e+",
                                     "relu(",
                                     "x",
                                     "k",
                                     "in ",
                                     "let u=",
                                     "out ",
                                     "kernel ",
                                     "+dot(a,b)",
                                     "99999999999",
                                     "\xEF\xBB\xBF",
                                     "\xF0\x9F",
                                     "batch,"};

static size_t draw(unsigned short state[3], size_t count) {
    return (size_t)nrand48(state) % count;
}

// Replaces a few bytes with a piece, a copy of another part, any byte or nothing.
static size_t mutate(unsigned short state[3], char text[ROOM], size_t length) {
    size_t at = draw(state, length + 1), from = draw(state, length + 1), kind = draw(state, 5);
    size_t removed = kind == 4 ? length - at : draw(state, 2) * draw(state, 4);
    removed = wt_min((int)removed, (int)(length - at));
    char added[32] = {(char)draw(state, 256)};
    size_t count = kind == 3;
    if (kind < 2)
        count = strlen(strcpy(added, pieces[draw(state, WT_COUNT_OF(pieces))]));
    if (kind == 2) {
        count = wt_min((int)draw(state, sizeof added), (int)(length - from));
        memcpy(added, text + from, count);
    }
    memmove(text + at + count, text + at + removed, length - at - removed);
    memcpy(text + at, added, count);
    return length + count - removed;
}

static void check_refusal(const wt_diagnostic *error, const char *text, size_t length) {
    assert_false(error->out_of_memory);
    assert_true(strlen(error->message) > 10 && strlen(error->message) < sizeof error->message - 1);
    assert_true(error->at.line >= 0 && error->at.line + error->at.column <= (int)length + 2);
    char shown[2048];
    wt_diagnostic_render(shown, sizeof shown, error, "x.wt", text, length);
    for (const char *c = shown; *c; c++)
        if (*c != '\n' && (*c < ' ' || *c > '~'))
            fail_msg("this message is not plain text: %s", shown);
}

static void mutations(void **unused) {
    (void)unused;
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < WT_COUNT_OF(seeds); i++)
        canonical(seeds[i], NULL);
    int rounds = test_long() ? 200000 : 10000, accepted = 0;
    for (int round = 0; round < rounds; round++) {
        char text[ROOM];
        size_t length = strlen(strcpy(text, seeds[round % WT_COUNT_OF(seeds)]));
        for (size_t count = 1 + draw(state, 2) * draw(state, 3); count > 0; count--)
            length = mutate(state, text, length);
        // With no byte to spare, so that the sanitizer sees a read past the end.
        char *exact = memcpy(malloc(length ? length : 1), text, length);
        wt_spec spec;
        wt_diagnostic error;
        if (wt_spec_parse(exact, length, NULL, &spec, &error)) {
            free(print_and_read_back(&spec));
            wt_spec_free(&spec);
            accepted++;
        } else {
            check_refusal(&error, exact, length);
        }
        free(exact);
    }
    assert_in_range(accepted, rounds / 50, rounds / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
