"""The manual: its links lead somewhere, and its examples do what it says."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(os.environ["WAVETILE_TEST_SOURCE"])
BUILD = Path(os.environ["WAVETILE_TEST_BUILD"])
DOCS = SOURCE / "docs"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)
INSTRUCTIONS = {
    "fp8": r"(_[bf][pf]8_|_f8f6f4\([^;]*, [01], [01],\s)",
    "fp4": r"_f8f6f4\([^;]*, 4, 4,\s",
}


def blocks(page):
    return BLOCK.findall(page.read_text())


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def pattern_of(line):
    """Figures move with the planner and the compiler, and ... stands for any text."""
    if re.fullmatch(r"[\d ]+", line):  # a result
        return re.escape(line)
    return re.sub(r"\d+(\\\.\d+)?", r"[\\d.e-]+", re.escape(line)).replace(r"\.\.\.", ".*")


class Links(unittest.TestCase):
    def test_each_leads_somewhere(self):
        count = 0
        for page in [*SOURCE.glob("*.md"), *DOCS.rglob("*.md")]:
            prose = BLOCK.sub("", page.read_text())
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                count += 1
                target = page.parent / file if file else page
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))
                    if page.is_relative_to(DOCS):
                        is_installed = target.resolve().is_relative_to(DOCS.resolve())
                        self.assertTrue(is_installed, "docs/ is installed without the source")
        self.assertGreater(count, 50)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = os.environ | {"PATH": f"{BUILD}/tools:{os.environ['PATH']}"}

    def execute(self, *command, status=0):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}")
        return done.stdout

    def shell(self, text):
        status = re.search(r"# exits with (\d)", text)
        # A program that links a sanitized library needs the same sanitizers.
        compiler = 'cc() { command $WAVETILE_TEST_CC "$@"; }\n'
        return self.execute("sh", "-ec", compiler + text, status=int(status[1]) if status else 0)


class Examples(InFolder):
    """The pages on the API, porting and weights are run by the tests of what they describe."""

    def follow(self, name):
        """Runs a page in a folder that looks like a built checkout."""
        for entry in ("docs", "runtime", "tools"):
            (self.folder / entry).symlink_to(SOURCE / entry)
        (self.folder / "build").symlink_to(BUILD)
        page = (DOCS / name).read_text()
        output = None
        for block in BLOCK.finditer(page):
            language, text = block.groups()
            saved_as = re.search(r"`([\w.]+)`:\n\n\Z", page[: block.start()])
            if language == "text" and output is not None:
                for line in text.splitlines():
                    self.assertRegex(output, f"(?m)^{pattern_of(line)}$")
            output = None
            if language == "sh":
                output = self.shell(text)
            elif language == "python":
                python = os.environ.get("WAVETILE_TEST_PYTHON")
                self.execute(python or self.skipTest("needs WAVETILE_TEST_PYTHON"), "-c", text)
            elif saved_as and language != "text":
                (self.folder / saved_as[1]).write_text(text)
        self.assertIn("```sh\n", page)

    def test_tutorial(self):
        self.follow("tutorial.md")

    def test_ahead_of_time(self):
        self.follow("ahead-of-time.md")

    def test_command_line(self):
        self.follow("command-line.md")

    def test_checking(self):
        self.follow("checking.md")

    def test_timing(self):
        self.follow("timing.md")

    def test_tuning(self):
        self.follow("tuning.md")

    def test_foreign_kernels(self):
        self.follow("foreign-kernels.md")

    def test_troubleshooting(self):
        self.follow("troubleshooting.md")

    def test_the_languages_kernels_give_source(self):
        for language, text in blocks(DOCS / "language.md"):
            if language == "wt":
                self.assertIn("wtk_", self.execute("wavetile", "gen", "-e", text, "--arch=gfx942"))


class Tables(InFolder):
    def test_support_names_the_instructions_that_are_used(self):
        page = (DOCS / "support.md").read_text()
        targets = re.search(r"^\| Operands \| (.*) \|", page, re.M)[1].split(" | ")
        rows = re.findall(r"^\| `(\w+)` with `(\w+)`.*? \| (.*) \|", page, re.M)
        self.assertGreaterEqual(len(rows), 12)
        for a, b, cells in rows:
            for target, cell in zip(targets, cells.split(" | "), strict=True):
                spec = f"in a {a}[m,k]; in b {b}[n,k]; out d f32[m,n] = dot(a, b)"
                command = ("wavetile", "gen", "-e", spec, "--arch", target)
                with self.subTest(a=a, b=b, target=target):
                    source = self.execute(*command, status=2 if cell == "refused" else 0)
                    if cell != "refused":
                        suffix = INSTRUCTIONS.get(cell, f"_?{cell}")
                        self.assertRegex(source, rf"amdgcn_mfma_\w+x\d+{suffix}")

    def test_troubleshooting_quotes_real_messages(self):
        files = [*SOURCE.glob("runtime/*.c"), *SOURCE.glob("gen/spec/*.c")]
        source = re.sub(r'"\s+"', "", "".join(file.read_text() for file in files))
        cells = re.findall(r"^\| (`.*?) \|", (DOCS / "troubleshooting.md").read_text(), re.M)
        self.assertGreater(len(cells), 10)
        for message in re.findall("`(.*?)`", "".join(cells)):
            self.assertTrue(message in source, message)


class WalkThroughs(InFolder):
    def changed_files(self, diff, root):
        """Lines with + go after the line above them, which must be in the file once."""
        for name, lines in re.findall(r"^--- (.*)\n((?:[ +].*\n)+)", diff, re.M):
            text = (root / name).read_text() if lines[0] == " " else ""
            for above, added in re.findall(r"(?: (.*\n))?((?:\+.*\n)+)", lines):
                self.assertEqual(text.count(above), 1, f"{above} in {name}")
                text = text.replace(above, above + re.sub(r"(?m)^\+", "", added))
            yield name, text

    def test_their_changes_fit_the_source(self):
        diffs = [text for language, text in blocks(DOCS / "contributing.md") if language == "diff"]
        self.assertGreaterEqual(len(dict(self.changed_files("".join(diffs), SOURCE))), 8)

    @unittest.skipUnless(
        os.environ.get("WAVETILE_TEST_LONG") == "1", "builds a copy; set WAVETILE_TEST_LONG=1"
    )
    def test_they_work_in_a_copy(self):
        built = shutil.ignore_patterns(".*", "build", "build-*")
        shutil.copytree(SOURCE, self.folder, ignore=built, dirs_exist_ok=True)
        self.environment["PATH"] = f"{self.folder}/build/tools:{os.environ['PATH']}"
        del self.environment["WAVETILE_TEST_LONG"]
        self.execute("meson", "setup", "build")
        self.execute("ninja", "-C", "build", "tools/sim/libwavetile-sim.so")
        self.execute("ninja", "-C", "build", "runtime/wavetile-compile")
        for language, text in blocks(DOCS / "contributing.md"):
            if language == "diff":
                for name, changed in self.changed_files(text, self.folder):
                    (self.folder / name).write_text(changed)
            elif language == "sh":
                self.shell(text)


if __name__ == "__main__":
    unittest.main(verbosity=2)
