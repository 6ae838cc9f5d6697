// Seeded choices for the property tests. WAVETILE_TEST_SEED=N makes a test start from seed N, and
// N..M also says where it ends.
#ifndef WT_TESTS_KERNELS_DRAW_H
#define WT_TESTS_KERNELS_DRAW_H

#include "tests/kernels/trial.h"

// Calls `test` with each of so many seeds, after seeding the choices with it.
void for_each_seed(int count, int count_if_long, void (*test)(int seed));

int below(int count);

#define ONE_OF(type, ...)                                                                          \
    ((type[]){__VA_ARGS__})[below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]
#define ONE_WORD(...) ONE_OF(const char *, __VA_ARGS__)

// "[x,y]" in either order, with batch before or between them if asked.
const char *random_dims(const char *x, const char *y, bool batched);

// Pins a small tile, and the way of sharing out k that `seed` stands for. In a long sweep it
// sometimes leaves the choice to the planner, whose tiles are slow to compile. Returns false if a
// GPU's target refuses the statements.
bool open_with_random_schedule(const wt_target *target, const char *statements, int seed);

// Fails the test if the text does not parse.
bool is_planned(const wt_target *target, const char *text);

// Often at or beside a multiple of the tile.
int64_t random_size(int tile, int most_tiles);

// Gives most tensors of the problem strides and an offset.
void place_tensors_randomly(void);

// Starts a problem of a few of the loaded plan's tiles, with its tensors anywhere.
void start_random_problem(void);

#endif
