// Two lanes conflict if the swizzle maps the XOR of their offsets to bank 0. The solver picks the
// image of each high bit in turn, lowest first, and backs up when too many such XORs get there.
#include "gen/swizzle.h"

#include "gen/arithmetic.h"

enum { BANK_BYTES = 4, MAX_BANKS = 64, SEARCH_STEPS = 2048 };

typedef struct {
    int offset;    // the XOR of two lanes' offsets
    int bank_bits; // the bits of an offset that tell this access's banks apart
} difference;

typedef struct {
    difference differences[WT_MAX_ACCESSES * WT_MAX_LANES];
    int count;
    int varying; // the bits in which any two lanes differ
    int span;    // the swizzle changes the bits below this, and reads those from it on
    int steps;
    wt_bit_map swizzle;
} solver;

// The groups of an instruction are cosets of the first, so it stands for all.
static void add_differences(solver *s, const wt_access *access) {
    int bank_bits = access->phases->banks * BANK_BYTES - access->bytes;
    for (int lane = 1; lane < WT_MAX_LANES; lane++) {
        int offset = access->offsets[lane] ^ access->offsets[0];
        if (access->phases->groups[0] >> lane & 1 && offset != 0) {
            s->differences[s->count++] = (difference){offset, bank_bits};
            s->varying |= offset;
        }
    }
}

// Counts among the differences that have `bit` as their highest.
static int conflicts_settled_by(const solver *s, int bit) {
    int conflicts = 0;
    for (const difference *d = s->differences; d < s->differences + s->count; d++)
        if (d->offset >> bit == 1)
            conflicts += ((d->offset ^ wt_bits_apply(&s->swizzle, d->offset)) & d->bank_bits) == 0;
    return conflicts;
}

static bool search(solver *s, int bit, int allowed) {
    if (s->varying >> bit == 0)
        return true;
    int end = s->varying >> bit & 1 ? s->span : WT_PIECE_BYTES;
    for (int image = 0; image < end && s->steps-- > 0; image += WT_PIECE_BYTES) {
        s->swizzle.image[bit] = (uint16_t)image;
        int conflicts = conflicts_settled_by(s, bit);
        if (conflicts <= allowed && search(s, bit + 1, allowed - conflicts))
            return true;
    }
    return false;
}

wt_bit_map wt_swizzle_solve(const wt_access *accesses, int count, int row_bytes) {
    solver s = {0};
    for (int i = 0; i < count; i++) {
        add_differences(&s, &accesses[i]);
        s.span = wt_max(s.span, accesses[i].phases->banks * BANK_BYTES);
    }
    s.span = wt_min(s.span, row_bytes);
    for (int allowed = 0;; allowed += allowed / 2 + 1) {
        s.steps = SEARCH_STEPS;
        if (search(&s, wt_log2(s.span), allowed))
            return s.swizzle;
    }
}

int wt_conflict_ways(const wt_access *access, const wt_bit_map *swizzle) {
    int ways = 1;
    for (int group = 0; group < access->phases->group_count; group++) {
        // Accesses are aligned and equally wide, so their first banks tell all. No two are equal.
        int lanes_of_bank[MAX_BANKS] = {0};
        for (int lane = 0; lane < WT_MAX_LANES; lane++) {
            int offset = access->offsets[lane] ^ wt_bits_apply(swizzle, access->offsets[lane]);
            if (access->phases->groups[group] >> lane & 1)
                ways = wt_max(ways, ++lanes_of_bank[offset / BANK_BYTES % access->phases->banks]);
        }
    }
    return ways;
}
