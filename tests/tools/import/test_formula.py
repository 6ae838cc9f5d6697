"""An imported kernel computes hipBLASLt's formula, on matrices stored as hipBLASLt stores them."""

import importlib.util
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

import ml_dtypes
import numpy as np
from safetensors import deserialize
from safetensors.numpy import save_file

PROGRAM = Path(os.environ["WAVETILE_TEST_BUILD"], "tools/wavetile")
M, N, K = 19, 23, 70
ALPHA, BETA = 0.125, -2.0
F16, BF16, F32 = np.float16, ml_dtypes.bfloat16, np.float32
E4M3, E5M2, E4M3FNUZ = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fnuz


def gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))


def gelu_slope(x):
    return (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6


class Formula(unittest.TestCase):
    """Arrays here are mathematical: a is M x K, b is K x N, and c, d and e are M x N."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(1)
        self.inputs = {}

    def vector(self, name, dtype, *shape, values=(-2, -1, 0.5, 2)):
        numbers = np.array(self.random.choice(values, shape), float)
        stored = numbers.astype(dtype)
        self.inputs[name] = stored.view(np.uint8) if stored.itemsize == 1 else stored
        return numbers

    def matrix(self, name, dtype, *shape, transposed=False):
        numbers = self.vector(name, dtype, *shape, values=range(-3, 4))
        if not transposed:  # column-major
            self.inputs[name] = self.inputs[name].swapaxes(-1, -2).copy()
        return numbers

    def operands(self, trans, a_type, b_type, c_type, *batch):
        self.flags = f"--transA {trans[0]} --transB {trans[1]}"
        return (
            self.matrix("a", a_type, *batch, M, K, transposed=trans[0] == "T"),
            self.matrix("b", b_type, *batch, K, N, transposed=trans[1] == "T"),
            self.matrix("c", c_type, *batch, M, N),
        )

    def check(self, flags, scalars=f"alpha={ALPHA},beta={BETA}", **expected):
        """Each output is expected as its type and its value before it is rounded."""
        line = f"hipblaslt-bench {self.flags} {flags}"
        spec = subprocess.check_output(
            [PROGRAM, "import", "-", "--fp8", "ocp"], input=line.encode()
        )
        inputs, outputs = self.folder / "in.st", self.folder / "out.st"
        save_file(self.inputs, inputs)
        options = ["--size", f"k={K}", "--set", scalars, "--inputs", inputs, "--outputs", outputs]
        command = [PROGRAM, "run", "-", "--device", "sim", *options]
        done = subprocess.run(command, input=spec, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        found = dict(deserialize(outputs.read_bytes()))
        self.assertEqual(set(found), set(expected))
        for name, (dtype, value) in expected.items():
            got = np.frombuffer(found[name]["data"], dtype).reshape(found[name]["shape"])
            got = got.swapaxes(-1, -2) if got.ndim > 1 else got
            # Only a function rounds before the store, and by less than this.
            slack = 1e-5 if "gelu" in flags or "swish" in flags or "sigmoid" in flags else 0
            low, high = (np.array(value + each).astype(dtype) for each in (-slack, slack))
            self.assertEqual(got.shape, low.shape)
            self.assertTrue(np.all((low <= got) & (got <= high)), f"{name}: {got} is not {value}")

    def test_f8f8s_with_every_scale_and_output(self):
        a, b, c = self.operands("TN", E4M3, E4M3, E4M3)
        sa, sb, sc = (self.vector("scale_" + each, F32) for each in "abc")
        sd = self.vector("scale_d", F32, values=[0.25])
        alphas, bias = self.vector("alpha_vector", F32, M, 1), self.vector("bias", F16, M, 1)
        self.inputs.update({name: self.inputs[name].ravel() for name in ("alpha_vector", "bias")})
        x = ALPHA * sa * sb * (a @ b) * alphas + BETA * c * sc + bias
        y = np.maximum(x, 0)
        self.check(
            "-r f8_r --scaleA s --scaleB s --scaleC --scaleD --scaleAlpha_vector --bias_vector "
            "--use_e --aux_type f16_r --amaxD --activation_type relu",
            d=(E4M3, y * sd),
            e=(F16, x),
            amax=(F32, y.max()),
        )

    def test_vector_scales_with_a_bias_for_each_batch(self):
        a, b, c = self.operands("NT", E4M3FNUZ, E4M3FNUZ, BF16, 3)
        sa, sb = self.vector("scale_a", F32, M), self.vector("scale_b", F32, N)
        bias = self.vector("bias", BF16, 3, M)
        x = ALPHA * np.outer(sa, sb) * (a @ b) + BETA * c + bias[:, :, None]
        self.check(
            "-r bf16_r --a_type f8_fnuz_r --b_type f8_fnuz_r --scaleA 2 --scaleB 2 --batch_count 3 "
            f"--bias_vector --bias_stride {M} --activation_type swish",
            d=(BF16, x / (1 + np.exp(-x))),
        )

    def test_bias_gradients_of_the_operands_are_not_scaled(self):
        for source, trans in ("a", "NN"), ("b", "TT"):
            a, b, c = self.operands(trans, E4M3, E5M2, F32)
            sa, sb = self.vector("scale_a", F32), self.vector("scale_b", F32)
            self.check(
                "-r f32_r --a_type f8_r --b_type bf8_r --scaleA 1 --scaleB 1 --gradient "
                f"--bias_vector --bias_source {source}",
                d=(F32, ALPHA * sa * sb * (a @ b) + BETA * c),
                db=(BF16, a.sum(axis=1) if source == "a" else b.sum(axis=0)),
            )

    def test_gradients_of_activations(self):
        a, b, c = self.operands("NN", F16, F16, F16)
        e = self.matrix("e", F16, M, N)
        x = ALPHA * (a @ b) + BETA * c
        self.check("--gradient --use_e --activation_type gelu", d=(F16, x * gelu_slope(e)))
        sd = self.vector("scale_d", F32)
        y = x * (e > 0) * sd
        self.check(
            "--gradient --use_e --activation_type relu --scaleD --bias_vector --bias_type f32_r",
            d=(F16, y),
            db=(F32, y.sum(axis=1)),
        )

    def test_gelu_is_the_tanh_form_and_clamp_has_limits(self):
        a, b, c = self.operands("TT", F32, F32, F32)
        x = ALPHA * (a @ b) + BETA * c
        self.check("-r f32_r --activation_type gelu", d=(F32, gelu(x)))
        scalars = f"alpha={ALPHA},beta={BETA},low=-1,high=6"
        self.check("-r f32_r --activation_type clamp", scalars, d=(F32, x.clip(-1, 6)))

    def test_integers_saturate(self):
        a, b, c = self.operands("TN", np.int8, np.int8, np.int8)
        x = 3 * (a @ b) - 2 * c
        self.assertGreater(x.max(), 127)
        self.check(
            "-r i8_r --compute_type i32_r", "alpha=3,beta=-2", d=(np.int8, x.clip(-128, 127))
        )

    def test_mx_scales(self):
        a, b, c = self.operands("TN", E4M3, E4M3, F32)
        sa, sb = (
            self.vector(name, ml_dtypes.float8_e8m0fnu, rows, 3, values=(0.5, 1, 4))
            for name, rows in (("scale_a", M), ("scale_b", N))
        )
        product = (a * sa.repeat(32, 1)[:, :K]) @ (b * sb.repeat(32, 1)[:, :K].T)
        self.check(
            "-r f32_r --a_type f8_r --b_type f8_r --scaleA 3 --scaleB 3",
            d=(F32, ALPHA * product + BETA * c),
        )


unittest.main()
