#include "attention/stream.hip"

// A tile waits in registers until its buffer is free.
constexpr bool DIRECT = false;

template <class Op>
struct Stager : Stream<Op> {
    using Stream<Op>::Stream;

    WT_INLINE void prefetch() {
        if (this->fits_window()) {
            const Window window = this->window();
            this->load_pieces(this->thread, [&](Cell cell) {
                return load_bytes<Stream<Op>::BYTES>(window, this->window_offset(cell), 0);
            });
        } else if (this->keys.first < this->keys.end) {
            this->load_by_address(this->IN_ROWS ? thread_index() : this->thread);
        }
        this->advance();
    }

    WT_INLINE void load_directly(int pass, int buffer) {}

    WT_INLINE void refill(int buffer) {
        this->write(buffer);
        prefetch();
    }
};
