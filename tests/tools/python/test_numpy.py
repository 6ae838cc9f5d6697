"""The Python package, with NumPy arrays on the simulator."""

import copy
import os
import pickle
import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

import setting

setting.need("numpy", "ml_dtypes", "pip")

import ml_dtypes  # noqa: E402
import numpy as np  # noqa: E402
import wavetile  # noqa: E402
from numpy.testing import assert_allclose, assert_array_equal  # noqa: E402

BLAS = """kernel blas
in alpha f32; in beta f32; in a f16[m,k]; in b f16[n,k]; in c f32[m,n]
out d f32[m,n] = alpha*dot(a, b) + beta*c
schedule tile=32x32x64 split_k=2"""
M, N, K = 19, 45, 130
random = np.random.default_rng(1)


def integers(*shape, dtype=np.float16, low=-3, high=4):
    return random.integers(low, high, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64).T


class Foreign:
    """A tensor of some other library."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Blas(unittest.TestCase):
    def setUp(self):
        self.kernel = wavetile.Kernel(BLAS, simulate="gfx942")
        self.a, self.b, self.c = integers(M, K), integers(N, K), integers(M, N, dtype=np.float32)
        self.arguments = {"a": self.a, "b": self.b, "c": self.c, "alpha": 2, "beta": -1}
        self.answer = 2 * product(self.a, self.b) - self.c

    def call(self, **changes):
        return self.kernel(**self.arguments | changes)

    def test_allocates_the_output_and_the_workspace(self):
        d = self.call()
        self.assertEqual(d.dtype, np.float32)
        assert_array_equal(d, self.answer)

    def test_takes_views_and_leaves_their_gaps(self):
        wide = np.full((M, 3 * N), 7, np.float32)
        a, b = integers(2 * M, K + 3)[::2, 1:-2], np.broadcast_to(self.b[0], (N, K))
        d = wide[:, N : 2 * N]
        self.assertIs(self.call(a=a, b=b, c=wide[:, :N], d=d), d)
        assert_array_equal(d, 2 * product(a, b) - 7)
        self.assertTrue((wide[:, :N] == 7).all() and (wide[:, 2 * N :] == 7).all())

    def test_works_in_place(self):
        self.call(d=self.c)
        assert_array_equal(self.c, self.answer)

    def test_shares_other_libraries_tensors(self):
        d = np.zeros((M, N), np.float32)
        self.call(a=Foreign(self.a), d=Foreign(d))
        assert_array_equal(d, self.answer)

    def test_an_input_that_is_not_read_may_be_none(self):
        assert_array_equal(self.call(c=None, beta=0), self.answer + self.c)

    def test_empty_sizes(self):
        self.assertEqual(self.call(a=self.a[:0], c=self.c[:0]).shape, (0, N))
        assert_array_equal(self.call(a=self.a[:, :0], b=self.b[:, :0]), -self.c)

    def test_threads_share_a_kernel(self):
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda alpha: self.call(alpha=alpha, beta=0), range(8)))
        for alpha, d in enumerate(results):
            assert_array_equal(d, alpha * product(self.a, self.b))

    def test_copies_and_pickles(self):
        for kernel in copy.deepcopy(self.kernel), pickle.loads(pickle.dumps(self.kernel)):
            assert_array_equal(kernel(**self.arguments), self.answer)

    def test_errors_name_the_argument(self):
        frozen = np.zeros((M, N), np.float32)
        frozen.flags.writeable = False
        square = np.zeros((M + 1, N), np.float32)
        rows = [
            (TypeError, r"^b is float32, .* f16\[n,k\]", {"b": self.b.astype(np.float32)}),
            (TypeError, "^b has its bytes swapped", {"b": self.b.astype(">f2")}),
            (TypeError, "^b is a list", {"b": [[1.0]]}),
            (TypeError, "^beta is a str", {"beta": "1"}),
            (TypeError, "no argument bias", {"bias": self.c}),
            (ValueError, r"^a has shape \(130,\)", {"a": self.a[0]}),
            (ValueError, "^b .* has k=129, but a has k=130", {"b": self.b[:, 1:]}),
            (ValueError, "^d .* has m=20, but a has m=19", {"d": square}),
            (ValueError, "^b has strides .* contiguous", {"b": np.asfortranarray(self.b)}),
            (ValueError, r"stride a\.m is -130", {"a": self.a[::-1]}),
            (ValueError, "^c is a null pointer", {"c": None}),
            (ValueError, "^d is read-only", {"d": frozen}),
            (ValueError, "output d overlaps c", {"c": square[1:], "d": square[:-1]}),
        ]
        for kind, pattern, changes in rows:
            with self.subTest(pattern), self.assertRaisesRegex(kind, pattern):
                self.call(**changes)
        with self.assertRaisesRegex(TypeError, "needs the argument b$"):
            self.kernel(a=self.a)
        with self.assertRaisesRegex(ValueError, "^a is on the CPU.*simulate"):
            wavetile.Kernel(BLAS)(**self.arguments)


class Families(unittest.TestCase):
    def test_packed_weights_with_a_short_group_and_two_outputs(self):
        kernel = wavetile.Kernel(
            """in self bf16[m,k]; in w u4[n,k]; in s e4m3[n,k/32]
            let y = dot(self, (w - 8)*s); out d bf16[m,n] = y; out top f32[] = reduce_max(y)""",
            simulate="gfx950",
        )
        a, codes = integers(3, 47, dtype=ml_dtypes.bfloat16), integers(20, 48, low=0, high=16)
        w = (codes[:, ::2] + 16 * codes[:, 1::2]).astype(np.uint8)
        s = integers(20, 2, dtype=ml_dtypes.float8_e4m3fn, low=1, high=3)
        y = product(a, ((codes - 8) * np.repeat(s.astype(np.float64), 32, axis=1)[:, :48])[:, :47])
        for scales in s, s.view(np.uint8):
            d, top = kernel(self=a, w=w, s=scales)
            self.assertEqual((d.dtype, top.shape, top), (ml_dtypes.bfloat16, (), y.max()))
            assert_array_equal(d, y.astype(ml_dtypes.bfloat16))
        with self.assertRaisesRegex(ValueError, r"^w .* k=45\.\.46, but self has k=47"):
            kernel(self=a, w=w[:, 1:], s=s)
        with self.assertRaisesRegex(TypeError, "all of the outputs d, top"):
            kernel(self=a, w=w, s=s, d=d)

    def test_packed_attention(self):
        kernel = wavetile.Kernel(
            """in q f16[sq,h,d]; in k f16[sk,h/2,d]; in v f16[sk,h/2,d]; in at i32[batch+1]
            out o f32[sq,h,d] = attention(q, k, v, q_start=at, k_start=at); size d=64""",
            simulate="gfx942",
        )
        q, k, v = (random.normal(size=(12, h, 64)).astype(np.float16) for h in (2, 1, 1))
        o = kernel(q=q, k=k, v=v, at=np.array([0, 5, 12], np.int32))
        for rows in slice(0, 5), slice(5, 12):
            weights = np.exp(q[rows].astype(np.float64) @ k[rows, 0].T / 8)
            assert_allclose(o[rows], weights @ v[rows, 0] / weights.sum(2)[..., None], atol=3e-3)
        with self.assertRaisesRegex(ValueError, "^q .* d=32, but the spec has d=64"):
            kernel(q=q[..., :32], k=k, v=v, at=np.array([0, 12], np.int32))

    def test_hints_compile_once(self):
        kernel = wavetile.Kernel(BLAS, hints="m=1..8", simulate="gfx90a")
        with self.assertLogs("wavetile", "DEBUG"):
            kernel.prepare()
        a, b = integers(70, 8), integers(3, 8)
        with self.assertNoLogs("wavetile", "DEBUG"):
            assert_array_equal(kernel(a=a, b=b, c=None, alpha=1, beta=0), product(a, b))

    def test_a_bad_spec_or_target_is_refused(self):
        with self.assertRaisesRegex(ValueError, "^spec:1:6: error"):
            wavetile.Kernel("in a f17[m,k]")
        with self.assertRaisesRegex(ValueError, "NUL"):
            wavetile.Kernel(BLAS + "\0 size k=1")
        with self.assertRaisesRegex(ValueError, "simulate is 'sm_90'"):
            wavetile.Kernel(BLAS, simulate="sm_90")


class Installing(unittest.TestCase):
    def test_pip_installs_all_that_the_manuals_example_needs(self):
        page = (setting.SOURCE / "docs/python.md").read_text()
        example = next(b for b in re.findall(r"```python\n(.*?)```", page, re.S) if "simulate" in b)
        clean = {name: value for name, value in os.environ.items() if "WAVETILE" not in name}
        with tempfile.TemporaryDirectory() as folder:
            options = ["--quiet", "--no-index", "--no-build-isolation", "--target", folder]
            subprocess.run(
                [sys.executable, "-m", "pip", "install", *options, setting.SOURCE / "tools/python"],
                env=clean | {"WAVETILE_BUILD": str(setting.BUILD)},
                check=True,
            )
            printed = subprocess.check_output(
                [sys.executable, "-c", example], env=clean | {"XDG_CACHE_HOME": folder}, cwd=folder
            )
        self.assertEqual(printed.decode().strip(), example.rsplit("# ", 1)[1].strip())


if __name__ == "__main__":
    unittest.main()
