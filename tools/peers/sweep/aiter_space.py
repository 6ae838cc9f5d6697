"""AITER's assembly bf16 kernels and their splits of k, as its own tuner may choose them."""

from dataclasses import replace
from pathlib import PurePosixPath

from ..aiter.gemm import BF16_MOST_SPLITS, BF16_STEP, SEMAPHORES, Kernel, describe_gemm
from ..aiter.operands import expect_product
from ..aiter.repository import Repository
from ..aiter.rows import Row
from ..description import Description, ceil_div
from .space import Problem, join_settings, shrunk, split_settings

LAUNCHER = "csrc/py_itfs_cu/asm_gemm_a16w16.cu"


def tile_count(problem: Problem, kernel: Kernel) -> int:
    return ceil_div(problem.m, kernel.tile_m) * (problem.n // kernel.tile_n)


class AiterSpace:
    """Kernels that need B rearranged beforehand solve another problem, so they are a peer apart."""

    def __init__(self, repository: Repository, revision: str, is_preshuffled: bool) -> None:
        self.repository, self.is_preshuffled = repository, is_preshuffled
        self.peer = "aiter-preshuffled" if is_preshuffled else "aiter"
        self.release = repository.short_commit(revision)

    def folder(self, problem: Problem) -> PurePosixPath:
        return PurePosixPath("hsa", problem.arch, "bf16gemm")

    def lines(self, problem: Problem) -> dict[str, dict[str, str]]:
        """The lines of AITER's table, by the stem of the code object."""
        lines = self.repository.kernel_lines(self.release, self.folder(problem))
        return {line["coname"].removesuffix(".co"): line for line in lines}

    def choices(self, problem: Problem, name: str, splits: list[int]) -> list[str]:
        kernel = Kernel.from_line(self.lines(problem)[name])
        most = min(BF16_MOST_SPLITS, problem.k // BF16_STEP)
        if not kernel.can_split:
            splits = [1]
        elif tile_count(problem, kernel) > SEMAPHORES:
            splits = []
        else:
            splits = [max(2, min(count, most)) for count in splits]
        return [join_settings({"kernel": name, "split_k": count}) for count in splits]

    def starts(self, problem: Problem) -> list[str]:
        found = []
        for name, line in self.lines(problem).items():
            kernel = Kernel.from_line(line)
            if kernel.is_preshuffled == self.is_preshuffled and problem.n % kernel.tile_n == 0:
                found += self.choices(problem, name, [problem.cus // tile_count(problem, kernel)])
        return found

    def neighbours(self, problem: Problem, settings: str) -> list[str]:
        values = split_settings(settings)
        count = int(values["split_k"])
        return self.choices(
            problem, values["kernel"], [2 * count, count // 2, count + 1, count - 1]
        )

    def row(self, problem: Problem, settings: str) -> Row:
        values = split_settings(settings)
        line = self.lines(problem)[values["kernel"]]
        return Row(
            arch=problem.arch,
            cu_count=problem.cus,
            op="gemm",
            dtype="bf16",
            m=problem.m,
            n=problem.n,
            k=problem.k,
            extra=values,
            kernel=line["knlname"],
            code_object=str(self.folder(problem) / line["coname"]),
            launcher=LAUNCHER,
            commit=self.release,
        )

    def describe(self, problem: Problem, settings: str) -> Description:
        return describe_gemm(self.repository, self.row(problem, settings))

    def checked(self, problem: Problem, settings: str) -> Description:
        row = self.row(problem, settings)
        kernel = Kernel.find(self.repository, row)
        m, n = shrunk(row.m, kernel.tile_m, 2), shrunk(row.n, kernel.tile_n, 2)
        small = replace(row, m=m, n=n, k=shrunk(row.k, BF16_STEP, 7 * row.number("split_k", 1)))
        description = describe_gemm(self.repository, small)
        expect_product(small, kernel.is_preshuffled, description.buffers)
        return description
