"""Reads AITER's files at a commit. It needs no work tree and changes nothing."""

import csv
import subprocess
from pathlib import Path, PurePosixPath

from ..description import PeerError


class Repository:
    def __init__(self, path: str | Path) -> None:
        self.path = path
        self._answers: dict[tuple[str, ...], bytes] = {}

    def _git(self, action: str, *arguments: str) -> bytes:
        if arguments in self._answers:
            return self._answers[arguments]
        command = ["git", "-C", str(self.path), *arguments]
        result = subprocess.run(command, capture_output=True, check=False)
        if result.returncode != 0:
            reason = result.stderr.decode(errors="replace").strip()
            raise PeerError(f"cannot {action} in {self.path}: {reason}")
        return self._answers.setdefault(arguments, result.stdout)

    def require_git(self) -> None:
        self._git("find AITER's git repository", "rev-parse", "--git-dir")

    def read(self, commit: str, path: str) -> bytes:
        action = f"read {path} at commit {commit}"
        return self._git(action, "cat-file", "blob", "--end-of-options", f"{commit}:{path}")

    def read_text(self, commit: str, path: str) -> str:
        return self.read(commit, path).decode("utf-8-sig", errors="replace")

    def short_commit(self, revision: str) -> str:
        arguments = ["--verify", "--short=12", "--end-of-options", f"{revision}^{{commit}}"]
        return self._git(f"find {revision}", "rev-parse", *arguments).decode().strip()

    def kernel_lines(self, commit: str, folder: PurePosixPath) -> list[dict[str, str]]:
        """The lines of the tables that lie beside a folder's code objects.

        Column names are in lower case without underscores, since the tables spell them variously.
        """
        action, tree = f"list {folder} at commit {commit}", f"{commit}:{folder}"
        names = self._git(action, "ls-tree", "--name-only", "--end-of-options", tree).decode()
        tables = [f"{folder}/{name}" for name in names.splitlines() if name.endswith(".csv")]
        lines = []
        for table in tables:
            reader = csv.reader(self.read_text(commit, table).splitlines())
            columns = [column.strip().lower().replace("_", "") for column in next(reader, [])]
            lines += [dict(zip(columns, map(str.strip, line), strict=False)) for line in reader]
        return [line for line in lines if "knlname" in line]
