"""The AITER tool, on a made-up repository of the same layout."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tools.peers.aiter.describe import describe
from tools.peers.aiter.repository import Repository
from tools.peers.aiter.rows import Row
from tools.peers.description import Clear, PeerError

LAUNCHER = """
struct __attribute__((packed)) KernelArgs {
    const void *ptr_c; p2 _p0;
    unsigned int lda; p3 _p1; // int commented_out;
    unsigned int unset; p3 _p2;
    unsigned int ks; p3 _p3;
    unsigned int splitk; p3 _p4;
    int log2_k_split; p3 _p5;
    unsigned int m;
};
"""
TABLE = "tile_M,tile_N,splitK,knl_name\r\n48,128,1,split\r\n48,128,0,whole\r\n"
# It takes 96 bytes of arguments, which leaves out `m`.
CODE_OBJECT = b"\x7fELF\xb5.kernarg_segment_size\x60"


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Launches(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.checkout = cls.folder / "checkout"
        (cls.checkout / "hsa").mkdir(parents=True)
        (cls.checkout / "launcher.cu").write_text(LAUNCHER)
        (cls.checkout / "hsa/kernels.csv").write_text(TABLE)
        git(cls.checkout, "init")
        for contents in CODE_OBJECT, b"a later version":
            (cls.checkout / "hsa/gemm.co").write_bytes(contents)
            git(cls.checkout, "add", ".")
            git(cls.checkout, "commit", "-m", "Change the kernel")
        git(cls.folder, "clone", "--bare", "checkout", "bare")
        cls.cells = {
            "arch": "gfx942",
            "cu_count": "80",
            "op": "gemm",
            "dtype": "int8",
            "m": "100",
            "n": "256",
            "k": "1280",
            "extra": "split_k=1",
            "kernel": "split",
            "code_object_path_in_repo": "hsa/gemm.co",
            "launcher_source_path_in_repo": "launcher.cu",
            "commit": git(cls.checkout, "rev-parse", "HEAD~"),
        }

    def describe(self, repository="bare", **changes):
        return describe(Repository(self.folder / repository), Row.parse(self.cells | changes))

    def test_reads_the_rows_commit_with_or_without_a_work_tree(self):
        for repository in "bare", "checkout":
            self.assertEqual(self.describe(repository).steps[0].code_object, CODE_OBJECT)

    def test_lays_out_arguments_by_the_launchers_struct(self):
        self.assertEqual(
            self.describe().steps[0].arguments,
            [
                {"name": "ptr_c", "offset": 0, "buffer": "c"},
                {"name": "lda", "offset": 16, "u32": 1280 + 128},
                {"name": "ks", "offset": 48, "u32": 1},
            ],
        )

    def test_splits_k_as_each_family_does(self):
        for dtype, k, extra, grid, clears, value in [
            ("int8", 1280, "split_k=0", [2, 3], False, 1),
            ("int8", 1280, "split_k=6", [10, 3], True, 5),
            ("fp8_blockscale", 1280, "split_k=4", [8, 3], True, 4),
            ("bf16", 1280, "split_k=18", [2, 3, 16], False, 16),
            ("bf16", 192, "split_k=8", [2, 3, 3], False, 3),
            ("mxfp4", 1280, "log2_split_k=0", [2, 3, 1], False, 0),
            ("mxfp4", 1280, "log2_split_k=2", [2, 3, 3], True, 2),
        ]:
            with self.subTest(dtype=dtype, extra=extra):
                *before, launch = self.describe(dtype=dtype, k=str(k), extra=extra).steps
                self.assertEqual(before, [Clear("c")] * clears)
                self.assertEqual(launch.grid, grid)
                self.assertEqual(
                    launch.arguments[-1].get("u32", launch.arguments[-1].get("i32")), value
                )

    def test_explains_bad_rows(self):
        for changes, message in [
            ({"m": "1e3"}, "m is '1e3'"),
            ({"commit": None}, "no commit"),
            ({"commit": "0" * 40}, "cannot read hsa/gemm.co at commit 0000"),
            ({"commit": "--help"}, "cannot read"),
            ({"commit": "HEAD"}, "not a code object"),
            ({"repository": "absent"}, "absent"),
            ({"kernel": "other"}, "no table in hsa lists other"),
            ({"kernel": "whole", "extra": "split_k=2"}, "cannot split k"),
            ({"extra": "split_k=many"}, "split_k is 'many'"),
            ({"dtype": "fp16"}, "the families are bf16, int8"),
            ({"op": "conv"}, "one of gemm"),
            ({"n": "200"}, "multiple of 128"),
            ({"launcher_source_path_in_repo": "hsa/kernels.csv"}, "no struct KernelArgs"),
        ]:
            with self.subTest(changes), self.assertRaisesRegex(PeerError, message):
                self.describe(**changes)

    def test_command_takes_a_table_as_spreadsheets_save_it(self):
        table, out = self.folder / "rows.csv", self.folder / "out"
        lines = [",".join(self.cells), ",".join(self.cells.values())]
        table.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        command = [sys.executable, "-m", "tools.peers.aiter.describe", table, self.checkout]
        subprocess.run([*command, "1", out], check=True, capture_output=True)
        written = json.loads((out / "launch.json").read_text())
        self.assertEqual((written["compute_units"], written["flops"]), (80, 2 * 100 * 256 * 1280))
        self.assertEqual((out / written["steps"][0]["code_object"]).read_bytes(), CODE_OBJECT)

        result = subprocess.run([*command, "2", out], check=False, capture_output=True, text=True)
        self.assertEqual(result.stderr, f"error: {table} has rows 1 to 1\n")
        self.assertEqual(result.returncode, 1)


if __name__ == "__main__":
    unittest.main()
