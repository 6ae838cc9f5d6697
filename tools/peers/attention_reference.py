"""Random inputs for attention, and its results and gradients in float64."""

import numpy as np

from .attention import Attention
from .description import Description
from .formats import SPACING, Reals, encode, expect, rounded


class AttentionReference:
    """Arrays are [batch, head, position, element] here, with a key head for each query head."""

    def __init__(self, shape: Attention, description: Description) -> None:
        """Gives the buffers q, k and v their contents."""
        self.shape, self.buffers = shape, description.buffers
        self.random = np.random.default_rng(0)
        group = shape.heads // shape.kv_heads
        self.q = self.random_input("q", shape.heads, shape.queries)
        self.k = self.random_input("k", shape.kv_heads, shape.keys).repeat(group, 1)
        self.v = self.random_input("v", shape.kv_heads, shape.keys).repeat(group, 1)
        self.scale = shape.head_size**-0.5
        scores = self.scale * self.q @ self.k.swapaxes(2, 3)
        if shape.causal:
            visible = np.tri(shape.queries, shape.keys, shape.keys - shape.queries, dtype=bool)
            scores = np.where(visible, scores, -np.inf)
        self.log_sum: Reals = np.log(np.exp(scores).sum(3))
        self.weights: Reals = np.exp(scores - self.log_sum[..., None])
        self.output = self.weights @ self.v

    def random_input(self, name: str, heads: int, positions: int) -> Reals:
        size = (self.shape.batch, positions, heads, self.shape.head_size)
        values = rounded(self.random.normal(size=size), self.shape.type)
        self.buffers[name].contents = encode(values, self.shape.type)
        return values.swapaxes(1, 2)

    def product(self, left: Reals, right: Reals) -> tuple[Reals, float]:
        """left @ right, and the error allowed because kernels round `left` to the input type."""
        largest = (np.abs(left) @ np.abs(right)).max()
        return left @ right, float(largest) * SPACING[self.shape.type] / 2

    def expect_output(self) -> None:
        output, error = self.product(self.weights, self.v)
        expect(self.buffers["o"], output.swapaxes(1, 2), self.shape.type, error)

    def expect_gradients(self, dq_type: str, dq_head_first: bool) -> None:
        """Gives the buffers do, lse and delta their contents too."""
        do = self.random_input("do", self.shape.heads, self.shape.queries)
        delta = (do * self.output).sum(3)
        self.buffers["lse"].contents = encode(self.log_sum, "f32")
        self.buffers["delta"].contents = encode(delta, "f32")
        d_scores = self.scale * self.weights * (do @ self.v.swapaxes(2, 3) - delta[..., None])
        for name, left, right in ("dv", self.weights, do), ("dk", d_scores, self.q):
            gradient, error = self.product(left.swapaxes(2, 3), right)
            expect(self.buffers[name], gradient.swapaxes(1, 2), self.shape.type, error)
        dq, error = self.product(d_scores, self.k)
        expect(self.buffers["dq"], dq if dq_head_first else dq.swapaxes(1, 2), dq_type, error)
