"""The Python package with PyTorch: on the GPU that WAVETILE_TEST_GPU names, or on the simulator."""

import importlib.util
import os
import unittest

import setting

setting.need("torch")

import torch  # noqa: E402
import wavetile  # noqa: E402

GPU = os.environ.get("WAVETILE_TEST_GPU")
DEVICE, SIMULATE = (f"cuda:{GPU}", None) if GPU else ("cpu", "gfx942")
SPEC = """kernel linear
in alpha f32; in a bf16[m,k]; in b bf16[n,k]; in c f32[m,n]
out d f32[m,n] = relu(alpha*dot(a, b)) + c
schedule split_k=2"""
linear = wavetile.Kernel(SPEC, hints="m=32 n=48 k=256", simulate=SIMULATE)


def operands(m=20, n=48, k=256):
    shapes = {"a": (m, k), "b": (n, k), "c": (m, n)}
    return {
        name: torch.randint(-3, 4, shape, device=DEVICE).to(
            torch.float if name == "c" else torch.bfloat16
        )
        for name, shape in shapes.items()
    }


def answer(a, b, c, alpha=1):
    return (torch.relu(alpha * (a.double() @ b.double().T)) + c).float()


class Case(unittest.TestCase):
    def assert_equal(self, got, expected):
        torch.testing.assert_close(got, expected, rtol=0, atol=0)


class Eager(Case):
    def test_gives_a_tensor_on_the_same_device(self):
        given = operands()
        self.assert_equal(linear(**given, alpha=-2), answer(**given, alpha=-2))

    def test_takes_a_view(self):
        given = operands() | {"a": operands(k=300)["a"][:, 3:259]}
        self.assert_equal(linear(**given, alpha=1), answer(**given))

    def test_errors_name_the_argument(self):
        given = operands()
        b = given["b"]
        rows = [
            (TypeError, "^b is float16", b.half()),
            (TypeError, "^b is sparse", b.to_sparse()),
            (ValueError, "^b is on meta", b.to("meta")),
            (ValueError, "^b has strides", b.T.contiguous().T),
            (ValueError, "^b requires a gradient", torch.nn.Parameter(b)),
            *([(ValueError, "^b is on the CPU", b.cpu())] if GPU else []),
        ]
        for kind, pattern, wrong in rows:
            with self.subTest(pattern), self.assertRaisesRegex(kind, pattern):
                linear(**given | {"b": wrong}, alpha=1)


class Operators(Case):
    def test_pass_pytorchs_checks(self):
        importlib.import_module("wavetile.torch")
        arguments = (SPEC, None, "m=32 n=48 k=256", SIMULATE, list(operands().values()), [2.0])
        torch.library.opcheck(torch.ops.wavetile.run.default, arguments)
        torch.library.opcheck(torch.ops.wavetile.run_into.default, (*arguments, [operands()["c"]]))

    def test_compile_to_one_graph_for_any_size(self):
        def twice(a, b, c):
            first = linear(a=a, b=b, c=c + 1, alpha=2)
            return linear(a=a, b=b, c=first, alpha=-1, d=first)

        compiled = torch.compile(twice, fullgraph=True, dynamic=True)
        for m, stance in (20, "default"), (33, "fail_on_recompile"):
            a, b, c = operands(m).values()
            with torch.compiler.set_stance(stance):
                self.assert_equal(compiled(a, b, c), answer(a, b, answer(a, b, c + 1, 2), -1))

    def test_export(self):
        class Module(torch.nn.Module):
            def forward(self, a, b, c):
                return linear(a=a, b=b, c=c, alpha=1)

        exported = torch.export.export(Module(), tuple(operands().values()))
        self.assertIn("wavetile.run", str(exported.graph))
        given = operands()
        self.assert_equal(exported.module()(*given.values()), answer(**given))


@unittest.skipUnless(GPU, "needs WAVETILE_TEST_GPU")
class Streams(Case):
    def test_waits_for_the_current_stream_alone(self):
        given, later = operands(), operands()["a"]
        linear(**given, alpha=1)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream(DEVICE)):
            torch.cuda._sleep(100_000_000)
            given["a"].copy_(later)
            self.assert_equal(linear(**given, alpha=1), answer(**given))

    def test_a_graph_replays_on_new_values(self):
        given, graph = operands(m=77), torch.cuda.CUDAGraph()
        linear.prepare(int(GPU))
        with torch.cuda.graph(graph):
            d = linear(**given, alpha=1)
        for _ in range(2):
            for name, value in operands(m=77).items():
                given[name].copy_(value)
            graph.replay()
            self.assert_equal(d, answer(**given))

    def test_nothing_is_loaded_during_a_capture(self):
        kernel, given = wavetile.Kernel(SPEC + " # never prepared"), operands()
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            given["c"].zero_()
            with self.assertRaisesRegex(wavetile.Error, "being captured"):
                kernel(**given, alpha=1)

    @unittest.skipUnless(importlib.util.find_spec("cupy"), "needs CuPy")
    def test_cupy_alone_and_through_dlpack(self):
        import cupy

        kernel = wavetile.Kernel(SPEC.replace("bf16", "f16"))
        given = operands()
        given |= {"a": given["a"].half(), "b": given["b"].half()}
        arrays = {name: cupy.from_dlpack(tensor) for name, tensor in given.items()}
        d = kernel(**arrays, alpha=1)
        self.assertIsInstance(d, cupy.ndarray)
        self.assert_equal(torch.from_dlpack(d), answer(**given))
        self.assert_equal(kernel(**arrays | {"a": given["a"]}, alpha=1), answer(**given))


if __name__ == "__main__":
    unittest.main()
