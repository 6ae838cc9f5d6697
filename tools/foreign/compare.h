// Compares a buffer with the values that were expected of it.
#ifndef WT_TOOLS_FOREIGN_COMPARE_H
#define WT_TOOLS_FOREIGN_COMPARE_H

#include <stddef.h>

typedef struct {
    const char *name;
    size_t bytes;
    double (*load)(const void *element);
} foreign_type;

// Ends with a row whose name is NULL.
extern const foreign_type foreign_types[];

// An element passes if |got - expected| <= absolute + relative * |expected|. A NaN or an infinity
// passes only where the same is expected.
typedef struct {
    const foreign_type *type;
    double absolute, relative;
} foreign_tolerance;

typedef struct {
    size_t elements, wrong;
    double largest_error; // among the finite ones
    struct {
        size_t index;
        double got, expected;
    } first_wrong;
} foreign_verdict;

foreign_verdict foreign_compare(const void *got, const void *expected, size_t bytes,
                                foreign_tolerance tolerance);

#endif
