"""Tensor files that the safetensors package wrote go through `run`, and numpy judges the result."""

import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

if not all(importlib.util.find_spec(name) for name in ("safetensors", "ml_dtypes")):
    python = os.environ.pop("WAVETILE_TEST_PYTHON", "")
    if python:
        os.execv(python, [python, *sys.argv])
    print("skipped: needs safetensors and ml_dtypes, or a Python with them in WAVETILE_TEST_PYTHON")
    sys.exit(77)

import numpy as np
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e4m3fnuz, float8_e5m2fnuz
from safetensors import deserialize
from safetensors.numpy import load_file, save_file

PROGRAM = Path(os.environ["WAVETILE_TEST_BUILD"], "tools/wavetile")
DENSE = Path(os.environ["WAVETILE_TEST_SOURCE"], "docs/examples/dense.wt")
GEMM = [DENSE, "--kernel", "gemm_bf16"]
HGEMM = [DENSE, "--kernel", "hgemm_nn"]
W4A16 = [
    "-e",
    "in a f16[m,k]; in w u4[n,k]; in z u4[k/32,n]; in s f16[n,k/32]\n"
    "out d f32[m,n] = dot(a, (w - z)*s)",
]
M, N, K = 33, 47, 94


class TensorFiles(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.inputs, self.outputs = Path(folder.name, "in.st"), Path(folder.name, "out.st")
        self.random = np.random.default_rng(1)

    def integers(self, dtype, *shape):
        return self.random.integers(-3, 4, shape).astype(dtype)

    def start(self, arguments):
        files = ["--inputs", self.inputs, "--outputs", self.outputs]
        command = [PROGRAM, "run", "--device", "sim", "--json", *files, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    def output(self, tensors, *arguments):
        save_file(tensors, self.inputs, metadata={"format": "np"})
        done = self.start(arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([each["inputs"] for each in json.loads(done.stdout)["checks"]], ["file"])
        outputs = load_file(self.outputs)
        self.assertEqual(list(outputs), ["d"])
        return outputs["d"]

    def assert_same(self, got, expected):
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        np.testing.assert_array_equal(got.astype(float), expected.astype(float))

    def assert_refused(self, message, tensors, *arguments):
        if tensors is not None:
            save_file(tensors, self.inputs)
        self.outputs.write_text("precious")
        done = self.start(arguments)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertIn(message, done.stderr)
        self.assertEqual(self.outputs.read_text(), "precious")

    def test_a_layer_matches_numpy(self):
        a = self.random.normal(size=(M, K)).astype(bfloat16)
        b = self.random.normal(size=(N, K), scale=0.1).astype(bfloat16)
        bias = self.random.normal(size=N).astype(np.float32)
        unrelated = np.arange(3)
        tensors = {"a": a, "b": b, "bias": bias, "step": unrelated}
        d = self.output(tensors, DENSE, "--kernel", "linear_gelu", "--stride", "a=101,d=50")
        x = a.astype(float) @ b.astype(float).T + bias
        expected = x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2
        self.assertEqual(d.dtype, bfloat16)
        np.testing.assert_allclose(d.astype(float), expected, rtol=2**-8, atol=1e-5)

    def test_scalars_come_from_the_file_or_from_set(self):
        a, b = self.integers(np.float16, K, M), self.integers(np.float16, N, K)
        c = self.integers(np.float16, N, M)
        product = b.astype(float) @ a.astype(float)
        tensors = {"a": a, "b": b, "c": c, "alpha": np.array(2, np.float32)}
        self.assert_same(self.output(tensors, *HGEMM), (2 * product + c).astype(np.float16))
        d = self.output(tensors, *HGEMM, "--set", "alpha=-1,beta=3", "--in-place", "d=c")
        self.assert_same(d, (3 * c - product).astype(np.float16))

        # With beta at 0, c is a null pointer.
        d = self.output({"a": a, "b": b}, *HGEMM, "--set", "beta=0")
        self.assert_same(d, product.astype(np.float16))
        self.assert_refused("lacks the input 'c'", {"a": a, "b": b}, *HGEMM)

    def test_batches_of_i8_may_be_stored_as_bytes(self):
        spec = "in a i8[batch,m,k]; in b i8[k,n]; out d i32[batch,m,n] = dot(a, b)"
        a = self.random.integers(-128, 128, (2, M, K)).astype(np.int8)
        b = self.random.integers(-128, 128, (K, N)).astype(np.int8)
        d = self.output({"a": a, "b": b.view(np.uint8)}, "-e", spec)
        self.assert_same(d, a.astype(np.int32) @ b.astype(np.int32))

    def test_empty_tensors(self):
        for m, k in ((0, K), (M, 0)):
            tensors = {"a": self.integers(bfloat16, m, k), "b": self.integers(bfloat16, N, k)}
            d = self.output(tensors, *GEMM, "--size", "m=0..64")
            self.assert_same(d, np.zeros((m, N), bfloat16))

    def test_bad_files_are_refused(self):
        a, b = self.integers(bfloat16, M, K), self.integers(bfloat16, N, K)
        for message, tensors, options in (
            ("lacks the input 'b'; it holds B, a", {"a": a, "B": b}, []),
            ("a is F32, but the spec says bf16", {"a": a.astype(np.float32), "b": b}, []),
            ("a has rank 3", {"a": a[None], "b": b}, []),
            ("b has k=47, but a has k=94", {"a": a, "b": b.T.copy()}, []),
            ("a has m=33, but --size has m=32", {"a": a, "b": b}, ["--size", "m=32"]),
            ("rows of a share memory", {"a": a, "b": b}, ["--stride", "a=0"]),
        ):
            with self.subTest(message):
                self.assert_refused(message, tensors, *GEMM, *options)
        self.inputs.write_bytes(self.inputs.read_bytes()[:-1])
        self.assert_refused("in.st: ", None, *GEMM)

    def test_fp8_with_several_outputs_matches_numpy(self):
        spec = (
            "in a e4m3[m,k]; in b e5m2fnuz[n,k]; in s f32[]; let p = dot(a, b)\n"
            "out d e4m3[m,n] = p*s; out e e4m3fnuz[n,m] = p\n"
            "out amax f32[] = reduce_max(abs(p)); out db f32[n] = reduce_sum(b)"
        )
        a, b = self.integers(float8_e4m3fn, M, K), self.integers(float8_e5m2fnuz, N, K)
        save_file({"a": a, "b": b.view(np.uint8), "s": np.array(8, np.float32)}, self.inputs)
        done = self.start(["-e", spec])
        self.assertEqual(done.returncode, 0, done.stderr)
        p = a.astype(float) @ b.astype(float).T
        expected = {
            "d": ("F8_E4M3", np.clip(8 * p, -448, 448).astype(float8_e4m3fn)),
            "e": ("U8", np.clip(p.T, -240, 240).astype(float8_e4m3fnuz)),
            "amax": ("F32", np.array(abs(p).max(), np.float32)),
            "db": ("F32", b.astype(np.float32).sum(axis=1)),
        }
        outputs = dict(deserialize(self.outputs.read_bytes()))
        self.assertEqual(set(outputs), set(expected))
        for name, (dtype, values) in expected.items():
            stored = outputs[name]
            self.assertEqual(stored["dtype"], dtype)
            got = np.frombuffer(stored["data"], values.dtype).reshape(stored["shape"])
            self.assert_same(got, values)

    def test_packed_weights_from_a_second_file_match_numpy(self):
        def packed(codes):
            codes = np.pad(codes, ((0, 0), (0, codes.shape[1] % 2)), constant_values=15)
            return (codes[:, ::2] | codes[:, 1::2] << 4).astype(np.uint8)

        k = K - 1
        a, s = self.integers(np.float16, M, k), self.integers(np.float16, N, 3)
        w, z = self.random.integers(0, 16, (N, k)), self.random.integers(0, 16, (3, N))
        layer = self.inputs.with_name("layer.st")
        save_file({"w": packed(w), "z": packed(z), "s": s}, layer)
        group = np.arange(k) // 32
        expected = a.astype(float) @ ((w - z.T[:, group]) * s[:, group]).T
        d = self.output({"a": a}, *W4A16, "--inputs", layer, "--stride", "w=49", "--offset", "z=1")
        self.assert_same(d, expected.astype(np.float32))

    def test_a_size_that_packing_leaves_open_is_the_largest(self):
        spec = "in a u2[m,k]; in b u1[n,k]; out d i32[m,n] = dot(a, b)"
        tensors = {"a": np.full((1, 3), 0x55, np.uint8), "b": np.full((1, 2), 0xFF, np.uint8)}
        self.assertEqual(self.output(tensors, "-e", spec).item(), 12)
        self.assertEqual(self.output(tensors, "-e", spec, "--size", "k=9").item(), 9)
        self.assert_refused("but --size has k=8", tensors, "-e", spec, "--size", "k=8")

    def test_shapes_must_fit_the_packing_and_the_groups(self):
        a, w = self.integers(np.float16, M, K), np.zeros((N, K // 2), np.uint8)
        z, s = np.zeros((3, 24), np.uint8), self.integers(np.float16, N, 3)
        good = {"a": a, "w": w, "z": z, "s": s}
        for message, bad in (
            ("s has k=33..64 (2 groups of 32), but a has k=94", {"s": s[:, :2].copy()}),
            ("s has n=3, but w has n=47", {"s": s.T.copy()}),
            ("w has k=187..188 (rows of 94 bytes), but a has k=94", {"w": np.tile(w, 2)}),
            ("z has n=45..46 (rows of 23 bytes), but w has n=47", {"z": z[:, 1:].copy()}),
            ("w is I32, but the spec says u4; store it as U8, packed", {"w": w.astype(np.int32)}),
        ):
            with self.subTest(message):
                self.assert_refused(message, good | bad, *W4A16)
        self.assert_refused("in.st hold 'a'", good, *W4A16, "--inputs", self.inputs)


if __name__ == "__main__":
    unittest.main()
