"""Times wavetile's kernels in the simulator, through the command line."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...peers.tables import read_table


class BenchError(Exception):
    pass


class Shape(NamedTuple):
    m: int
    n: int
    k: int

    @classmethod
    def of(cls, cells: dict[str, str]) -> "Shape":
        return cls(*(int(cells[index]) for index in "mnk"))

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"


def read_shapes(path: Path) -> dict[Shape, str]:
    return {Shape.of(cells): cells["name"] for cells in read_table(path)}


def gemm(operands: str = "bf16", a: str = "m,k", b: str = "n,k", output: str = "bf16") -> str:
    return f"in a {operands}[{a}]; in b {operands}[{b}]; out d {output}[m,n] = dot(a, b)"


class Case(NamedTuple):
    arch: str
    shape: Shape
    spec: str = gemm()


@dataclass(frozen=True)
class Run:
    us: float
    tflops: float
    loop_utilisation: float
    conflict_cycles: int
    plan: str


def describe_plan(plan: dict[str, Any]) -> str:
    words = [plan["pipeline"], plan["tile"]]
    if plan["split_k"] > 1:
        words.append(f"split {plan['split_k']}")
    if plan["stream_k"] == "on":
        words.append("Stream-K")
    return " ".join(words)


class Bench:
    """Keeps each result, and the timing model's name and error for each target."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self.models: dict[str, str] = {}
        self.errors: dict[str, float | None] = {}
        self._runs: dict[Case, Run] = {}

    def call(self, command: str, spec: str, arch: str, *options: str) -> Any:
        print(f"{command} {arch} {' '.join(options)}", file=sys.stderr)
        words = [command, "-e", spec, "--arch", arch, "--device", "sim", "--json", *options]
        done = subprocess.run([self.program, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BenchError(f"wavetile {' '.join(words)} failed:\n{done.stderr.strip()}")
        return json.loads(done.stdout)

    def run(self, case: Case) -> Run:
        if case not in self._runs:
            size = "m={},n={},k={}".format(*case.shape)
            report = self.call("bench", case.spec, case.arch, "--size", size)
            self.models[case.arch] = report["model"]
            self.errors[case.arch] = report["model_median_error"]
            self._runs[case] = Run(
                report["us"],
                report["tflops"],
                report["loop_mfma_utilisation"],
                report["lds_conflict_cycles"],
                describe_plan(report["plan"]),
            )
        return self._runs[case]

    def run_all(self, cases: Iterable[Case]) -> list[Run]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.run, cases))

    def peer_us(self, cells: dict[str, str]) -> float:
        """A kept time counts only if the present timing model gave it."""
        model = self.models[cells["arch"]]
        if cells["model"] != model:
            raise BenchError(
                f"a peer's time is from the timing model {cells['model']}, but it is now {model}; "
                "run tools.peers.sweep and tools/calibrate again"
            )
        return float(cells["simulated_us"])

    def label(self, *archs: str) -> str:
        errors = [
            f"{arch} {'unknown' if error is None else format(error, '.1%')}"
            for arch in archs
            for error in [self.errors[arch]]
        ]
        return f"Simulated. The model's median error: {', '.join(errors)}."
