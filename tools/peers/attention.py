"""The sizes of an attention problem, which all peers share."""

from dataclasses import dataclass

from .description import PeerError


@dataclass(frozen=True)
class Attention:
    """Tensors are [batch, position, head, element]. A causal mask ends at the last key."""

    queries: int
    keys: int
    head_size: int = 128
    batch: int = 1
    heads: int = 1
    kv_heads: int = 1
    causal: bool = False
    type: str = "bf16"

    def __post_init__(self) -> None:
        if min(self.queries, self.keys, self.head_size, self.batch, self.heads, self.kv_heads) < 1:
            raise PeerError("sizes and counts must be positive")
        if self.heads % self.kv_heads:
            raise PeerError(f"{self.heads} heads cannot share {self.kv_heads} key heads evenly")
        if self.causal and self.queries > self.keys:
            raise PeerError("a causal mask needs at least as many keys as queries")

    @property
    def q_elements(self) -> int:
        return self.batch * self.queries * self.heads * self.head_size

    @property
    def kv_elements(self) -> int:
        return self.batch * self.keys * self.kv_heads * self.head_size

    @property
    def product_flops(self) -> int:
        """Of one product with the scores. The triangle that a causal mask hides is left out."""
        return self.q_elements * (2 * self.keys - self.causal * self.queries)
