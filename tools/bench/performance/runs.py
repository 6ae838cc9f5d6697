"""Times wavetile's kernels in the simulator, through the command line."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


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


def cube(size: int) -> Shape:
    return Shape(size, size, size)


def gemm(operands: str = "bf16", a: str = "m,k", b: str = "n,k", output: str = "bf16") -> str:
    return f"in a {operands}[{a}]; in b {operands}[{b}]; out d {output}[m,n] = dot(a, b)"


class Case(NamedTuple):
    arch: str
    sizes: Shape | str
    spec: str = gemm()
    cus: int | None = None
    lengths: str | None = None  # as --set takes them

    def words(self) -> list[str]:
        sizes = self.sizes if isinstance(self.sizes, str) else "m={},n={},k={}".format(*self.sizes)
        cus = ["--cus", str(self.cus)] if self.cus else []
        return ["--arch", self.arch, "--size", sizes, *cus, "-e", self.spec]


@dataclass(frozen=True)
class Run:
    us: float
    tflops: float
    operand_bytes: float
    loop_utilisation: float
    conflict_cycles: int
    plan: str
    model_error: float | None

    @classmethod
    def of(cls, report: dict[str, Any]) -> "Run":
        return cls(
            report["us"],
            report["tflops"],
            1e6 * report["tb_per_s"] * report["us"],
            report["loop_mfma_utilisation"],
            report["lds_conflict_cycles"],
            describe_plan(report["plan"]),
            report["model_median_error"],
        )


def describe_plan(plan: dict[str, Any]) -> str:
    words = [plan["pipeline"], plan["tile"]]
    if plan.get("split_k", 1) > 1:
        words.append(f"split {plan['split_k']}")
    if plan.get("stream_k") == "on":
        words.append("Stream-K")
    return " ".join(words)


class Bench:
    """Keeps each report in `folder`, under a hash of all that it depends on."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self._probes: dict[str, dict[str, Any]] = {}
        folder.mkdir(exist_ok=True)

    def call(self, *words: str) -> str:
        done = subprocess.run([self.program, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BenchError(f"wavetile {' '.join(words)} failed:\n{done.stderr.strip()}")
        return done.stdout

    def simulate(self, *words: str) -> Any:
        print(*words, file=sys.stderr)
        return json.loads(self.call(*words, "--device", "sim", "--json"))

    def probe(self, arch: str) -> dict[str, Any]:
        """Any report names the target's compiler, and the timing model and its error."""
        if arch not in self._probes:
            self._probes[arch] = self.simulate("bench", *Case(arch, cube(64)).words())
        return self._probes[arch]

    def run(self, case: Case) -> Run:
        probe = self.probe(case.arch)
        generated = self.call("gen", *case.words(), "--json")  # the source and the launch record
        causes = repr((case, generated, probe["compiler"], probe["model"]))
        kept = self.folder / f"{hashlib.sha256(causes.encode()).hexdigest()}.json"
        if not kept.exists():
            lengths = ["--set", case.lengths] if case.lengths else []
            replace_text(kept, json.dumps(self.simulate("bench", *case.words(), *lengths)))
        return Run.of(json.loads(kept.read_text(encoding="utf-8")))

    def run_all(self, cases: Iterable[Case]) -> list[Run]:
        listed = list(cases)
        for case in listed:
            self.probe(case.arch)
        distinct = dict.fromkeys(listed)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            runs = dict(zip(distinct, pool.map(self.run, distinct), strict=True))
        return [runs[case] for case in listed]

    def peer_us(self, cells: dict[str, str]) -> float:
        """A kept time counts only if the present timing model gave it."""
        model = self.probe(cells["arch"])["model"]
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
            for error in [self.probe(arch)["model_median_error"]]
        ]
        return f"Simulated. The model's median error: {', '.join(errors)}."


def replace_text(path: Path, text: str) -> None:
    """An interruption leaves the old file whole."""
    draft = path.with_suffix(".part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
