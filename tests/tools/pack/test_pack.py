"""Layers packed by GPTQ's and AWQ's rules give the product that their dequantisation gives."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

if not all(importlib.util.find_spec(name) for name in ("safetensors", "ml_dtypes")):
    python = os.environ.pop("WAVETILE_TEST_PYTHON", "")
    if python:
        os.execv(python, [python, *sys.argv])
    print("skipped: needs safetensors and ml_dtypes, or a Python with them in WAVETILE_TEST_PYTHON")
    sys.exit(77)

import numpy as np
from ml_dtypes import bfloat16
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

TOOLS = Path(os.environ["WAVETILE_TEST_BUILD"], "tools")
MANUAL = Path(os.environ["WAVETILE_TEST_SOURCE"], "docs/weights.md")
LAYER = "model.layers.0.mlp.up_proj"
M, N, K = 5, 96, 160
AWQ_ORDER = [0, 2, 4, 6, 1, 3, 5, 7]


def to_words(codes, bits):
    """Packs each row into 32-bit words, lowest bits first."""
    stream = (codes[..., None] >> np.arange(bits) & 1).astype(np.uint8).reshape(len(codes), -1)
    return np.packbits(stream, axis=1, bitorder="little").view("<i4")


def to_codes(words, bits):
    stream = np.unpackbits(words.copy().view(np.uint8), axis=1, bitorder="little")
    return stream.reshape(len(words), -1, bits) @ (1 << np.arange(bits))


def awq_columns(n):
    return np.arange(n).reshape(-1, 8)[:, AWQ_ORDER].ravel()


def store(form, bits, codes, zeros):
    """qweight and qzeros, from codes [k,n] and zero points [groups,n]."""
    if form == "awq":
        return (to_words(each[:, awq_columns(N)], 4) for each in (codes, zeros))
    if form == "gptqmodel" and bits != 3:
        ones = to_words(np.ones_like(zeros), bits)
        return to_words(codes.T, bits).T.copy(), to_words(zeros, bits) - ones
    return to_words(codes.T, bits).T.copy(), to_words(zeros - (form != "gptq_v2"), bits)


def dequantise(form, bits, group, tensors):
    """The weights [k,n], as each project's own code reads them."""
    qweight, qzeros = tensors["qweight"], tensors["qzeros"]
    if form == "awq":
        back = np.argsort(awq_columns(N))
        codes, zeros = to_codes(qweight, 4)[:, back], to_codes(qzeros, 4)[:, back]
    else:
        codes, zeros = to_codes(qweight.T, bits).T, to_codes(qzeros, bits)
    if form == "gptq":
        zeros = zeros + 1
    elif form == "gptqmodel" and bits == 3:
        zeros = (zeros + 1) % 8
    elif form == "gptqmodel":
        zeros = to_codes(qzeros + to_words(np.ones_like(zeros), bits), bits)
    g_idx = tensors.get("g_idx", np.arange(K) // group)
    return tensors["scales"].astype(float)[g_idx] * (codes - zeros[g_idx])


def config_for(form, bits, group, reordered):
    config = {"bits": bits, "group_size": group, "desc_act": reordered, "sym": False}
    if form == "awq":
        return config | {"quant_method": "awq", "version": "GEMM", "zero_point": True}
    if form == "gptqmodel":
        config["meta"] = {"quantizer": ["optimum:1.24.0", "gptqmodel:2.2.0"]}
    layout = "gptq_v2" if form == "gptq_v2" else "gptq"
    return config | {"quant_method": "gptq", "checkpoint_format": layout}


class Checkpoints(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        os.mkdir("model")
        self.random = np.random.default_rng(1)

    def make(self, form="gptq", bits=4, group=64, reordered=False, bias=False, dtype=np.float16):
        """Saves a layer. Each product and sum with small integers is exact in f32."""
        size = K if group == -1 else group
        shape = (-(-K // size), N)
        codes = self.random.integers(0, 1 << bits, (K, N))
        zeros = self.random.integers(0, 1 << bits, shape) + (form == "gptq")
        zeros[0, 0] = (1 << bits) - (form != "gptq")
        qweight, qzeros = store(form, bits, codes, zeros)
        scales = self.random.choice([-0.25, 0.125, 0.5, 1], shape).astype(dtype)
        self.tensors = {"qweight": qweight, "qzeros": qzeros, "scales": scales}
        g_idx = np.arange(K, dtype=np.int32) // size
        if form != "awq":
            self.tensors["g_idx"] = g_idx = self.random.permutation(g_idx) if reordered else g_idx
        self.bias = self.random.integers(-9, 10, N) * bias
        if bias:
            self.tensors["bias"] = self.bias.astype(dtype)
        self.weights = dequantise(form, bits, size, self.tensors)
        np.testing.assert_array_equal(self.weights, scales[g_idx] * (codes - zeros[g_idx]))
        self.config = config_for(form, bits, group, reordered)
        self.save()

    def save(self, path="model/model.safetensors", parts=None, layer=LAYER):
        tensors = {f"{layer}.{part}": self.tensors[part] for part in parts or self.tensors}
        save_file(tensors | {f"norm.{len(tensors)}": np.ones(3, np.float16)}, path)
        Path("model/config.json").write_text(json.dumps({"quantization_config": self.config}))

    def start(self, *arguments):
        return subprocess.run([TOOLS / "wavetile", *arguments], capture_output=True, text=True)

    def output(self, *arguments):
        done = self.start(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("the config says", done.stderr)
        return done.stdout

    def pack(self, *options, checkpoint="model", layer=LAYER):
        spec = self.output("pack", checkpoint, "--layer", layer, "-o", "up.st", *options)
        return spec, {name: each.tobytes() for name, each in load_file("up.st").items()}

    def assert_refused(self, message, *options, checkpoint="model"):
        Path("up.st").write_text("old")
        done = self.start("pack", checkpoint, "--layer", LAYER, "-o", "up.st", *options)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertIn(message, done.stderr)
        self.assertEqual(Path("up.st").read_text(), "old")

    def assert_product(self, x):
        expected = (x.astype(float) @ self.weights + self.bias).astype(x.dtype)
        np.testing.assert_array_equal(load_file("d.st")["d"].astype(float), expected.astype(float))

    def check_product(self, declarations, dtype=np.float16, arch="gfx942", options=(), **layer):
        self.make(dtype=dtype, **layer)
        spec, _ = self.pack(*options)
        for declaration in declarations:
            self.assertIn(f"in  {declaration}\n", spec)
        x = self.random.integers(-3, 4, (M, K)).astype(bfloat16 if dtype == bfloat16 else "f2")
        order = load_file("up.st").get("order")
        self.assertEqual(order is not None, layer.get("reordered", False))
        save_file({"a": x if order is None else x[:, order].copy()}, "a.st")
        files = ["--inputs", "up.st", "--inputs", "a.st", "--outputs", "d.st"]
        self.output("run", "-e", spec, "--device", "sim", "--arch", arch, *files)
        self.assert_product(x)

    # The products. K is 2.5 groups of 64, and in GPTQ's first format a zero point reaches 2^bits.

    def test_gptq_4_bits(self):
        self.check_product(["w u4[n,k]", "z u8[k/64,n]", "s f16[n,k/64]"], bias=True)

    def test_gptq_2_bits_reordered(self):
        self.check_product(["w u2[n,k]", "z u4[k/64,n]"], bits=2, reordered=True, arch="gfx950")

    def test_gptq_3_bits_widen(self):
        self.check_product(["w u4[n,k]", "z u4[k/32,n]"], bits=3, group=32, arch="gfx90a")

    def test_gptq_8_bits_in_one_group(self):
        self.check_product(["w u8[n,k]", "z i32[n]", "s f16[n]"], bits=8, group=-1)

    def test_gptq_v2(self):
        self.check_product(["a bf16[m,k]", "z u4[k/64,n]"], bfloat16, form="gptq_v2", bias=True)

    def test_gptqmodel_borrows_between_zero_points(self):
        self.check_product(["z u4[k/64,n]"], form="gptqmodel", reordered=True, arch="gfx908")

    def test_awq(self):
        self.check_product(["z u4[k/32,n]", "bias f16[n]"], form="awq", group=32, bias=True)

    def test_awq_in_one_group_with_f32_scales(self):
        self.check_product(["a f16[m,k]", "z u4[n]", "s f32[n]"], np.float32, form="awq", group=-1)

    @mock.patch(f"{__name__}.K", 384)
    def test_the_blocked_layout(self):
        self.check_product(["w u4[n,k] layout=blocked_v1"], options=("--layout", "blocked_v1"))
        blocked = load_file("up.st")["w"]
        self.pack()
        names = {"w": load_file("up.st")["w"], "n": N}
        recipe = re.search(r"`(w\.reshape.*?)`", MANUAL.with_name("language.md").read_text())[1]
        np.testing.assert_array_equal(blocked, eval(recipe, names))

    def test_a_layout_needs_a_known_name_and_whole_blocks(self):
        self.make()
        self.assert_refused("k of 128, but they are 96 and 160", "--layout", "blocked_v1")
        self.assert_refused("--layout takes blocked_v1, not 'fast'", "--layout", "fast")

    def test_the_manual(self):
        self.make(reordered=True)
        x = self.random.integers(-3, 4, (M, K)).astype(np.float16)
        np.save("x.npy", x)
        page = MANUAL.read_text()
        environment = os.environ | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
        for language, text in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
            shell = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
            subprocess.run([*shell, text], env=environment, check=True, stdout=subprocess.DEVNULL)
        self.assert_product(x)
        self.assertIn(f"```wt\n{Path('up.wt').read_text()}```", page)
        self.assertIn(self.output("pack", "--help").split("example:\n")[1].strip(), page)

    # The file

    def test_every_format_and_width_keeps_every_weight(self):
        forms = [(form, bits) for form in ("gptq", "gptqmodel", "gptq_v2") for bits in (2, 3, 4, 8)]
        for form, bits in forms:
            with self.subTest(form=form, bits=bits):
                self.make(form, bits, reordered=True)
                spec, _ = self.pack()
                packed = load_file("up.st")
                w, z = (
                    to_codes(packed[name], int(re.search(rf"in  {name} [ui](\d+)", spec)[1]))
                    for name in "wz"
                )
                weights = (w - z.T.repeat(64, 1)[:, :K]) * packed["s"].repeat(64, 1)[:, :K]
                np.testing.assert_array_equal(weights.T, self.weights[packed["order"]])

    def test_known_words_give_known_bytes(self):
        def words(word, *shape):
            return np.full(shape, word, np.int32)

        self.make(group=-1)
        self.tensors |= {"qweight": words(0x76543210, K // 8, N), "qzeros": words(0x7E, 1, N // 8)}
        self.save()
        spec, packed = self.pack()
        self.assertEqual(packed["w"][:4], b"\x10\x32\x54\x76")
        self.assertEqual(packed["z"][:4], b"\x8f\x11\x11\x11")
        with safe_open("up.st", "np") as file:
            expected = {"wavetile_pack": "1", "layer": LAYER, "source": "gptq", "spec": spec}
            self.assertEqual(file.metadata(), expected)

        self.make("awq", group=-1)
        self.tensors["qweight"] = words(0x75316420, K, N // 8)
        self.save()
        self.assertEqual(self.pack()[1]["w"][:: K // 2][:8], b"\x00\x11\x22\x33\x44\x55\x66\x77")

    # Finding the layer and its settings

    def test_settings_come_from_any_config_or_from_flags(self):
        self.make("gptq_v2")
        del self.tensors["g_idx"]
        self.save()
        expected = self.pack()
        self.assertEqual(self.pack(checkpoint="model/model.safetensors"), expected)
        Path("model/config.json").write_text('{"model_type": "llama"}')
        self.assert_refused("give --group-size")
        self.assert_refused("--format gptq, gptqmodel or gptq_v2", "--group-size", "64")
        self.assertEqual(self.pack("--format=gptq_v2", "--bits=4", "--group-size=64"), expected)
        text = json.dumps(self.config, indent=1).replace("\n", "\r\n")
        Path("model/quantize_config.json").write_bytes(text.encode("utf-8-sig"))
        self.assertEqual(self.pack(), expected)
        os.rename("model/quantize_config.json", "elsewhere.json")
        self.assertEqual(self.pack("--config", "elsewhere.json"), expected)

    def test_the_first_awq_config_and_none_at_all(self):
        self.make("awq", group=32)
        expected = self.pack()
        os.remove("model/config.json")
        self.assertEqual(self.pack(), expected)
        Path("model/quant_config.json").write_text('{"w_bit": 4, "q_group_size": 32}')
        self.assertEqual(self.pack(), expected)

    def test_a_layer_may_differ_from_a_dynamic_config(self):
        self.make(bits=8, reordered=True)
        expected = self.pack()
        self.config |= {"bits": 4, "group_size": 128, "dynamic": {".*up_proj": {"bits": 8}}}
        self.save()
        self.assertEqual(self.pack(), expected)

    def test_a_layer_may_span_shards(self):
        self.make(bias=True)
        expected = self.pack()
        os.remove("model/model.safetensors")
        first, second = (f"model/[a]*-0000{i}-of-00002.safetensors" for i in (1, 2))
        self.save(first, ["qweight", "qzeros", "scales", "g_idx"])
        self.assert_refused("only 1 of its 2 shards")
        self.save(second, ["bias"])
        self.assertEqual(self.pack(), expected)
        self.assertEqual(self.pack(checkpoint=first), expected)
        self.assert_refused("would overwrite the input", "-o", second, checkpoint=first)
        self.save("model/other.safetensors")
        self.assert_refused("not shards of one checkpoint")

    def test_layers_are_listed_in_order(self):
        self.make(reordered=True, bias=True)
        tensors = {f"h.{i}.{part}": each for part, each in self.tensors.items() for i in (2, 10)}
        save_file(tensors | {"x\033.qweight": self.tensors["qweight"]}, "model/model.safetensors")
        facts = "  n=96 k=160 bits=4 group=64 format=gptq reordered bias\n"
        self.assertRegex(self.output("pack", "model"), rf"^h.2{facts}h.10{facts}x\?  cannot be")
        layers = json.loads(self.output("pack", "model", "--json"))["layers"]
        self.assertEqual([each.get("k") for each in layers], [K, K, None])
        self.assertIn("no qzeros", layers[2]["error"])

    def test_a_layers_name_stays_text(self):
        self.make()
        for name in "0\nsize m=1 # é", "x." * 200:
            self.save(layer=name)
            result = json.loads(self.pack("--json", layer=name)[0])
            self.assertEqual(result["layer"], name)
            self.assertRegex(result["spec"], r"^kernel [a-z_][a-z0-9_]{1,126}\nin  a f16")

    def test_a_mislabelled_format_gets_a_warning(self):
        self.make()
        self.config["sym"] = True
        self.tensors["qzeros"][:] = 0x77777777
        self.save()
        self.assertIn("in  z u4", self.pack()[0])
        done = self.start("pack", "model", "--layer", LAYER, "-o", "up.st", "--format", "gptq_v2")
        self.assertIn("warning: the config says sym", done.stderr)

    # Bad input

    def test_other_formats_are_refused_by_name(self):
        for change, message in [
            ({"quant_method": "awq", "checkpoint_format": None, "version": "GEMV"}, "'GEMV'"),
            ({"quant_method": "awq", "backend": "llm-awq"}, "'llm-awq'"),
            ({"quant_method": "awq", "zero_point": False}, "without zero points"),
            ({"quant_method": "awq", "checkpoint_format": None}, "not the shapes of AWQ"),
            ({"quant_method": "compressed-tensors"}, "'compressed-tensors'"),
            ({"checkpoint_format": "gptq_p"}, "'gptq_p'"),
            ({"is_marlin_format": True}, "'marlin'"),
            ({"bits": 8}, "give 4 bits, not 8"),
            ({"group_size": 128}, "3 groups"),
            ({"group_size": -7}, "group size of -7"),
        ]:
            with self.subTest(change):
                self.make()
                self.config |= change
                self.save()
                self.assert_refused(message)
        self.make(bits=5)
        self.assert_refused("5 bits are not supported")
        self.make(group=40)
        self.assert_refused("multiple of 16")

    def test_wrong_tensors_are_refused(self):
        for part, change, message in [
            ("scales", lambda x: x[:2], "scales [2,96] are not the shapes of GPTQ"),
            ("scales", lambda x: x[:0], "scales is empty"),
            ("scales", lambda x: x.ravel(), "scales has rank 1"),
            ("qweight", lambda x: x.view(np.int16), "qweight is I16"),
            ("qweight", lambda x: x[1:], "g_idx has 160 elements for k=152"),
            ("bias", lambda x: x[1:], "bias has 95 elements"),
            ("g_idx", lambda x: x - 1, "is -1, but there are 3 groups"),
            ("g_idx", lambda x: 2 - x, "gives group 2 too many"),
        ]:
            with self.subTest(message):
                self.make(reordered=True, bias=True)
                self.tensors[part] = change(self.tensors[part]).copy()
                self.save()
                self.assert_refused(message)
        self.save(parts=["qweight", "qzeros", "scales"])
        self.assert_refused("has no g_idx")

    def test_bad_files_and_requests_are_refused(self):
        self.make()
        self.assert_refused("no quantised layer 'up'", "--layer", "up")
        self.assert_refused("--format takes", "--format", "marlin")
        self.assert_refused("needs a file", "-o", "-")
        self.assert_refused("would overwrite the input", "-o", "model/config.json")
        self.assert_refused("No such file", checkpoint="missing")
        self.assert_refused("no .safetensors file", checkpoint=".")
        self.assert_refused("cannot read it", "--config", "missing.json")
        Path("broken.json").write_text('{"bits": 4,')
        self.assert_refused("broken.json: line 1 is not valid JSON", "--config", "broken.json")
        path = Path("model/model.safetensors")
        whole = path.read_bytes()
        for length in 20, len(whole) // 2, len(whole) - 1:
            path.write_bytes(whole[:length])
            self.assert_refused("model.safetensors: the file is truncated")
        save_file({"weight": np.ones(3)}, path)
        self.assert_refused("no GPTQ or AWQ layer")


unittest.main()
