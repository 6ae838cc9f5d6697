#include "attention/sequence.hip"
#include "epilogue/log.hip"

constexpr f32 LOWEST = -__FLT_MAX__, MINUS_INFINITY = -__builtin_inff();

// What a score is multiplied by inside the softmax. It is positive: the sign goes into q.
WT_INLINE f32 score_rate(const Arguments &args, Query query) {
    const f32 size = ADJUSTED ? 1 : __builtin_fabsf(score_scale(args, query));
    return size < 0x1p-100f ? 0x1p-100f : size;
}

// The sum of the weights of some keys, where a score of `top` weighs 1.
struct Total {
    f32 top, sum;

    static WT_INLINE Total none() { return {LOWEST, 0}; }

    // Returns what that does to the weights so far.
    WT_INLINE f32 raise_top(f32 score, f32 log2_rate) {
        const f32 raised = __builtin_fmaxf(top, score),
                  factor = fast_exp2((top - raised) * log2_rate);
        top = raised;
        sum *= factor;
        return factor;
    }
};

// What is left to do to a row's weighted values, once all its keys are in.
struct Conclusion {
    f32 factor, logsumexp;
    bool is_empty;

    WT_INLINE Conclusion(const Arguments &args, Query query, Total total, bool in_use)
        : is_empty(total.sum == 0 || !in_use) {
        const f32 top = is_empty ? MINUS_INFINITY : total.top * score_rate(args, query);
        const f32 extra = in_use ? sink(args, query) : MINUS_INFINITY;
        const f32 highest = __builtin_fmaxf(__builtin_fmaxf(top, extra), LOWEST);
        const f32 own = fast_exp2((top - highest) * LOG2_E);
        const f32 sum = (is_empty ? 0 : total.sum * own) + fast_exp2((extra - highest) * LOG2_E);
        factor = own / sum * value_scale(args, query);
        logsumexp = highest + log(sum);
    }

    template <int N>
    WT_INLINE void store(const Arguments &args, Query query, int column,
                         Vector<f32, N> values) const {
        store_outputs<N>(args, query, column, is_empty ? Vector<f32, N>(0) : values * factor,
                         logsumexp);
    }
};
