// What the parser's tests share. Strings live until the process ends.
#ifndef WT_TESTS_GEN_SPEC_FIXTURE_H
#define WT_TESTS_GEN_SPEC_FIXTURE_H

#include "gen/arithmetic.h"
#include "gen/spec.h"
#include "tests/support/support.h"

#define OPERANDS "in a f16[m,k]; in b f16[n,k]\n"
#define GEMM OPERANDS "out d f32[m,n] = dot(a, b)\n"

// Both fail the test if the parser decides otherwise. `name` may be NULL.
wt_spec parse(const char *text, const char *name);
wt_diagnostic refusal(const char *text, const char *name);

// A ^ stands before the place that is blamed, and is taken out before parsing.
void refused(const char *marked, const char *message);

// The canonical text, after checking that it parses back to the same parameters and nodes.
// The caller frees the first one's result.
char *print_and_read_back(const wt_spec *spec);
const char *canonical(const char *text, const char *name);

// `format` so many times, with each %d as the number of the repetition.
const char *repeat(const char *format, int count);

#endif
