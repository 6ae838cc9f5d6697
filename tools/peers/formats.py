"""Number formats in numpy, written from their definitions."""

import numpy as np
from numpy.typing import NDArray

from .description import Buffer, Expectation

Reals = NDArray[np.float64]
Codes = NDArray[np.uint8]

NUMPY_TYPES = {"f16": np.float16, "f32": np.float32, "i32": np.int32, "i8": np.int8}

# The distance between neighbouring values is at most this fraction of either.
SPACING = {"bf16": 2.0**-7, "f16": 2.0**-10, "f32": 2.0**-23, "i32": 0.0}

# Exponent bits, fraction bits, bias, and the code of the largest finite value.
NARROW_FORMATS = {
    "e4m3": (4, 3, 7, 0x7E),
    "e4m3fnuz": (4, 3, 8, 0x7F),
    "e5m2": (5, 2, 15, 0x7B),
    "e5m2fnuz": (5, 2, 16, 0x7F),
    "e2m1": (2, 1, 1, 0x7),
}

E8M0_BIAS = 127


def native_format(arch: str, element: str) -> str:
    """Of the types fp8 and bf8."""
    return {"fp8": "e4m3", "bf8": "e5m2"}[element] + ("" if arch == "gfx950" else "fnuz")


def magnitudes(name: str) -> Reals:
    """The finite values of a narrow format that have no sign bit, by code."""
    _, fraction_bits, bias, largest = NARROW_FORMATS[name]
    exponents, fractions = np.divmod(np.arange(largest + 1), 1 << fraction_bits)
    significands = fractions + (exponents > 0) * (1 << fraction_bits)
    powers = np.maximum(exponents, 1) - bias - fraction_bits
    return np.asarray(np.ldexp(significands.astype(float), powers))


def narrowed(values: Reals, name: str) -> Codes:
    """The nearest codes of an 8-bit format. Ties go to the even one, and large values saturate."""
    table = magnitudes(name)
    midpoints = (table[:-1] + table[1:]) / 2
    low = np.searchsorted(midpoints, np.abs(values), "left")
    high = np.searchsorted(midpoints, np.abs(values), "right")
    codes = np.where(low % 2 == 0, low, high)
    has_sign = np.signbit(values) & ((codes > 0) | (not name.endswith("fnuz")))
    return np.asarray(codes | has_sign << 7, np.uint8)


def rounded(values: Reals, element: str) -> Reals:
    if element == "bf16":
        fractions, exponents = np.frexp(values)
        return np.asarray(np.ldexp(np.rint(fractions * 256), exponents - 8))
    return values.astype(NUMPY_TYPES[element]).astype(np.float64)


def encode(values: Reals, element: str) -> bytes:
    if element == "bf16":
        bits = rounded(values, element).astype(np.float32).view(np.uint32)
        return (bits >> 16).astype(np.uint16).tobytes()
    return values.astype(NUMPY_TYPES[element]).tobytes()


def random_narrow(
    random: np.random.Generator, shape: tuple[int, int], name: str
) -> tuple[Codes, Reals]:
    """The bytes and the values of a matrix of numbers up to 8 in size, subnormal ones included."""
    exponent_bits, fraction_bits, bias, _ = NARROW_FORMATS[name]
    exponents = random.integers(0, bias + 3, shape)
    fractions = random.integers(0, 1 << fraction_bits, shape)
    values = magnitudes(name)[exponents << fraction_bits | fractions]
    signs = random.integers(0, 2, shape) * (values != 0)  # FNUZ has NaN in place of -0
    codes = (signs << exponent_bits | exponents) << fraction_bits | fractions
    if name == "e2m1":
        codes = codes[:, 0::2] | codes[:, 1::2] << 4
    return codes.astype(np.uint8), np.where(signs, -values, values)


def random_mx(
    random: np.random.Generator, shape: tuple[int, int], name: str
) -> tuple[Codes, Codes, Reals]:
    """The bytes, the E8M0 scales and the scaled values."""
    codes, values = random_narrow(random, shape, name)
    powers = random.integers(-2, 3, (shape[0], shape[1] // 32))
    return codes, (powers + E8M0_BIAS).astype(np.uint8), np.ldexp(values, powers.repeat(32, 1))


def expect(buffer: Buffer, values: Reals, element: str, absolute: float) -> None:
    """Allows one step of the type, since the peers round in several ways, and `absolute` more.

    The buffer starts as NaNs, so that nothing passes without being written.
    """
    buffer.fill = 0xFF
    buffer.expectation = Expectation(encode(values, element), element, absolute, SPACING[element])


def summation_error(a: Reals, b: Reals) -> float:
    """Sums of products in f32 stay well within this of a @ b.T, whatever their order."""
    return float((np.abs(a) @ np.abs(b).T).max()) * 2.0**-20
