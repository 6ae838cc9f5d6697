// A harness: libFuzzer's main or replay.c calls it with one input at a time.
#ifndef WT_TESTS_FUZZ_H
#define WT_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gen/diagnostic.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Inputs that were accepted, and so reached all of a harness.
extern long fuzz_accepted;

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

// No input here is large enough to use up memory, and every refusal gives a cause.
static inline void require_cause(const wt_diagnostic *diagnostic) {
    REQUIRE(!diagnostic->out_of_memory && strlen(diagnostic->message) > 10);
}

#endif
