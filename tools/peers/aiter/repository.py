"""Reads AITER's files at a commit. It needs no work tree and changes nothing."""

import csv
import subprocess
from pathlib import Path, PurePosixPath

from ..description import PeerError
from .rows import Row


class Repository:
    def __init__(self, path: str | Path) -> None:
        self.path = path
        self._objects: dict[str, bytes] = {}

    def _git(self, action: str, *arguments: str) -> bytes:
        command = ["git", "-C", str(self.path), *arguments]
        result = subprocess.run(command, capture_output=True, check=False)
        if result.returncode != 0:
            reason = result.stderr.decode(errors="replace").strip()
            raise PeerError(f"cannot {action} in {self.path}: {reason}")
        return result.stdout

    def read(self, commit: str, path: str) -> bytes:
        name = f"{commit}:{path}"
        if name not in self._objects:
            action = f"read {path} at commit {commit}"
            self._objects[name] = self._git(action, "cat-file", "blob", "--end-of-options", name)
        return self._objects[name]

    def read_text(self, commit: str, path: str) -> str:
        return self.read(commit, path).decode("utf-8-sig", errors="replace")

    def kernel_traits(self, row: Row) -> dict[str, int]:
        """The kernel's line in the table that lies beside its code object.

        Column names are in lower case without underscores, since the tables spell them variously.
        """
        folder = PurePosixPath(row.code_object).parent
        action, tree = f"list {folder} at commit {row.commit}", f"{row.commit}:{folder}"
        names = self._git(action, "ls-tree", "--name-only", "--end-of-options", tree).decode()
        for name in names.splitlines():
            if not name.endswith(".csv"):
                continue
            table = self.read_text(row.commit, f"{folder}/{name}")
            for line in csv.DictReader(table.splitlines(), skipinitialspace=True, restval=""):
                if line.get("knl_name") == row.kernel:
                    return {
                        column.lower().replace("_", ""): int(cell)
                        for column, cell in line.items()
                        if cell.strip().isdecimal()
                    }
        raise PeerError(f"no table in {folder} lists {row.kernel} at commit {row.commit}")
