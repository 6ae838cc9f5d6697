// Numbers in a spec. They read and print the same in every locale.
#ifndef WT_GEN_SPEC_NUMBERS_H
#define WT_GEN_SPEC_NUMBERS_H

#include <stdint.h>
#include <stdio.h>

#include "gen/spec/lexer.h"
#include "gen/types.h"

// A number's type is known only once the dot is, and rounding twice could differ from once.
typedef struct {
    bool is_integer;
    double as_f64;
    float as_f32;
} wt_literal;

bool wt_literal_read(wt_token token, bool negative, wt_literal *literal, wt_diagnostic *diagnostic);

// Prints the fewest digits that read back as this value of this type.
void wt_literal_print(FILE *out, wt_type type, double value);

// Reads digits and moves past them. Fails if there are none, or if they exceed `limit`.
bool wt_digits_read(const char **text, const char *end, int64_t limit, int64_t *value);

#endif
