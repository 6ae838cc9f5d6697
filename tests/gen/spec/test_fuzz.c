// Seeded mutations of good specs. Each is refused at a real place, or prints and reads back.
#include <stdlib.h>
#include <string.h>

#include "tests/gen/spec/fixture.h"

enum { ROOM = 1024 };

static const char *const seeds[] = {
    "kernel x\r\nin a bf16[batch,m,k]; in b bf16[k,n] # note\nin s f32; in c f32[n]\n"
    "let t = dot(a, b)*s + c\nout d f16[batch,n,m] = gelu(t)*t - -(c/3 - 1e-3)*(s + -2)",
    "in a i8[m,k];in b i8[n,k];in s i32;in c u8[];out d i8[m,n]=relu(s*(dot(a,b)-(c*7-s))+s*c)",
    "in a e4m3[m,k];in b e5m2[k,n];in s f32;in c f32[n];let t=s*dot(a,b);out d e4m3[m,n]=where(t<c,t,"
    "clamp(t,-1,c))\nin x f32[];out e f32[]=max(x,reduce_max(abs(t)));out f f32[n]=c+reduce_sum(b*s)",
    "in a i8[m,k];in b u4[n,k];in c f16[n/8,k/32];in x u4[k/128,n];in s f32;"
    "out d f16[m,n]=silu(dot(a*s,(b-x)*c*2))*dot(s*a,c*b*c-8)",
    "in q f16[sq,h,d];in k e4m3[page,slot,h/2,d];in b i32[batch+1];in a i32[batch,sk/16];in s f32;"
    "in c f32[h];let t=attention(q*s,k*c*2,k,q_start=b,pages=a,sinks=c,causal=top_left,window=9)\n"
    "out o f16[sq,h,d]=t*c+s*q;out x f32[h,sq]=logsumexp(t)-c;size d=64 slot=16;schedule tile=64x32",
    GEMM "size k=64\nhint m=1..64,n=8\nschedule arch=gfx942,gfx950 tile=64x64x32 stream_k=on",
};

// clang-format off
static const char *const pieces[] = {
    "(", ")", "[", "]", ",", ";", "\n", "\r", "#", "=", "..", " ", "-", "+s", "*s", "/c", "*c", "-1",
    "0", "*0.0", ".5e+", "relu(", "x", "k", "in ", "let u=", "out ", "kernel ", "+dot(a,b)",
    "99999999999", "\xEF\xBB\xBF", "\xF0\x9F", "batch,", "/16", "<", "!=0", "-x", "*b", "where(",
    "reduce_sum(", ";out u f32[k]=reduce_max(a)", "+1", ",bias=c", ",scale=s", ",softcap=3", "dv",
};
// clang-format on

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

// Returns whether the text was accepted.
static bool reads_back_or_is_refused(const char *text, size_t length) {
    wt_spec spec;
    wt_diagnostic error;
    if (!wt_spec_parse(text, length, NULL, &spec, &error)) {
        check_refusal(&error, text, length);
        return false;
    }
    free(print_and_read_back(&spec));
    wt_spec_free(&spec);
    return true;
}

// One of the choices, each of which ends in '|'.
static const char *pick(unsigned short state[3], const char *choices) {
    size_t count = 0;
    for (const char *c = choices; *c; c++)
        count += *c == '|';
    for (size_t skipped = draw(state, count); skipped > 0; skipped--)
        choices = strchr(choices, '|') + 1;
    return choices;
}

// Writes one of the choices, with a value for each $ and a scale or zero point for each @.
static void grow(unsigned short state[3], FILE *out, const char *choices, int depth) {
    for (const char *c = pick(state, choices); *c != '|'; c++) {
        if (*c == '@')
            grow(state, out, "s|s|z|c|x|2|-0.5|", 0);
        else if (*c != '$')
            fputc(*c, out);
        else if (depth == 0 || draw(state, 4) == 0)
            grow(state, out, "t|t|t|u|u|c|c|x|x|y|y|1|b|", 0);
        else
            grow(state, out, "($ + $)|$*$|$*$|-$|$/2|max($, $)|where($ <= $, $, $)|", depth - 1);
    }
}

// The scalars x and y are parameters 2 and 3.
enum { FIRST_SCALAR = 2 };

static bool is_used(const wt_use *use, uint64_t zeros) {
    bool used = false;
    for (int i = 0; i < use->count; i++)
        used |= !(use->nonzero[i] & zeros);
    return used;
}

// The parameters that evaluating a node reads, when it stops at each product that is 0.
static uint64_t reads(const wt_spec *spec, int index, uint64_t zeros) {
    const wt_node *node = &spec->nodes[index];
    uint64_t read = node->kind == WT_NODE_PARAMETER ? 1ULL << node->parameter : 0;
    for (int i = 0; i < node->operand_count && !(node->zeroed_by & zeros); i++)
        read |= reads(spec, node->operands[i], zeros);
    return read;
}

static void check_uses(const wt_spec *spec, uint64_t zeros) {
    uint64_t read = 0;
    const wt_parameter *end = spec->parameters + spec->parameter_count;
    for (const wt_parameter *output = spec->parameters; output < end; output++) {
        read |= output->role == WT_OUTPUT ? reads(spec, output->node, zeros) : 0;
        read |= output->combined >= 0 ? reads(spec, output->combined, zeros) : 0;
    }
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role == WT_INPUT)
            assert_int_equal(is_used(&spec->parameters[i].use, zeros), read >> i & 1);
}

// Mutations seldom make a deep spec that is still good, so these follow the grammar.
static void grown_specs(void **unused) {
    (void)unused;
    unsigned short state[3] = {4, 5, 6};
    int rounds = test_long() ? 100000 : 3000, accepted = 0;
    for (int round = 0; round < rounds; round++) {
        char *text;
        size_t length;
        FILE *out = open_memstream(&text, &length);
        fputs("in a i8[m,k]; in b u4[n,k]; in x f32; in y i32; in c f32[n]; in s f16[n,k/32]\n"
              "in z u4[k/64,n/2]; in w u4[k,n]; let t = ",
              out);
        grow(state, out, "dot(a, b*s*@)|dot(y*a, @*(b - @)*s)|dot(a*x, s*b*@ - @)|", 0);
        grow(state, out, "; let u = t|; let u = dot(a, w*s*@)|", 0);
        for (size_t count = 1 + draw(state, 3); count > 0; count--) {
            fprintf(out, "\nin c%zu f32[]; out d%zu f32", count, count);
            grow(state, out,
                 "[m,n] = $|[n,m] = $|[n] = reduce_sum($)|[n] = reduce_sum($) + c|"
                 "[] = max(y, reduce_max($))|[k] = reduce_sum(b*@*@)|",
                 3);
        }
        fclose(out);
        wt_spec spec;
        wt_diagnostic error;
        if (wt_spec_parse(text, length, NULL, &spec, &error)) {
            free(print_and_read_back(&spec));
            for (uint64_t zeros = 0; zeros < 4; zeros++)
                check_uses(&spec, zeros << FIRST_SCALAR);
            wt_spec_free(&spec);
            accepted++;
        } else {
            check_refusal(&error, text, length);
        }
        free(text);
    }
    assert_in_range(accepted, rounds / 5, rounds * 9 / 10);
}

static void grown_attention(void **unused) {
    (void)unused;
    static const char *const steps[] = {
        "in q f16[batch,sq,h,d]; |in q f16[sq,h,d]; |in q f16[h,d,sq]; |",
        "in k f16[batch,sk,h/2,d]; |in k e4m3[h,d,sk]; |in k f16[page,slot,h/2,d]; |",
        "in x f32; in y i32; in c f32[h/2]; in s f32[]; in z f16[batch,h]; in b f16[h,sq]\n|",
        "in len i32[batch]; in at i32[batch+1]; in table i32[batch,sk/4]; size d=32\n|",
        "let w = @*@; let t = attention(q|",
        "|*@|*w|",
        ", k|, k*@*@|, w*k*@|",
        ", k|, @*(k*w)|",
        "|, scale=@|",
        "|, softcap=50|",
        "|, bias=b|",
        "|, causal=top_left|, window=5, causal=bottom_right|",
        "|, q_len=len|, q_start=at|",
        "|||, k_len=len|, k_start=at|",
        ")|)|, pages=table); size slot=4|",
        "\nlet u = logsumexp(t)|\nlet u = w|",
        "\nout o f32[batch,sq,h,d] = t*$|\nout o f32[sq,h,d] = $|\nout o f32[batch,h,sq] = u|",
        "||\nout l f32[batch,h,sq,d] = $ + t|",
    };
    unsigned short state[3] = {7, 8, 9};
    int rounds = test_long() ? 100000 : 5000, accepted = 0;
    for (int round = 0; round < rounds; round++) {
        char *text;
        size_t length;
        FILE *out = open_memstream(&text, &length);
        for (int i = 0; i < WT_COUNT_OF(steps); i++)
            grow(state, out, steps[i], 2);
        fclose(out);
        accepted += reads_back_or_is_refused(text, length);
        free(text);
    }
    assert_in_range(accepted, rounds / 20, rounds / 2);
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
        accepted += reads_back_or_is_refused(exact, length);
        free(exact);
    }
    assert_in_range(accepted, rounds / 50, rounds / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutations), cmocka_unit_test(grown_specs),
                                       cmocka_unit_test(grown_attention)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
