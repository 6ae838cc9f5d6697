#include "attention/stream.hip"
#include "target/load_to_lds.hip"

// A tile goes from memory straight into LDS, if its rows lie on whole words.
constexpr bool DIRECT = true;

template <class Op>
struct Stager : Stream<Op> {
    using Stream<Op>::Stream;
    const int first_piece = wave_index() * WAVE_SIZE;
    const bool is_direct = this->fits_window() && ((u64)this->start | this->stride()) % 4 == 0;

    WT_INLINE void prefetch() {}

    // It has no branch, so that it fits between two MFMAs.
    WT_INLINE void load_directly(int pass, int buffer) {
        const Cell cell = Op::cell(Op::piece(pass * THREADS + this->thread));
        load_pieces_to_lds(lds + buffer + Op::LDS_START +
                               (pass * THREADS + first_piece) * PIECE_BYTES,
                           this->window(is_direct), this->window_offset(cell));
    }

    // Other rows come through registers, and replace the zeros that those loads gave.
    WT_INLINE void refill(int buffer) {
        if (__builtin_expect(!is_direct, false)) {
            this->load_by_address(thread_index());
            this->write(buffer);
        }
        this->advance();
    }
};
