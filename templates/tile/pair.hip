// Two dots share one operand. Their others stand side by side, as the halves of one.
template <class X, class Y>
struct Pair : X {
    static constexpr bool BLOCKED = false; // each half says for itself
    static constexpr int FRAGMENTS = 2 * X::FRAGMENTS, HALF_FRAGMENTS = X::FRAGMENTS;
    static constexpr int PASSES = X::PASSES + Y::PASSES, HALF_PASSES = X::PASSES;
    static constexpr int LOADS = X::LOADS + Y::LOADS;
};
