"""The page of `explain --html`, against the generated source, the simulator and a browser."""

import functools
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter
from html import unescape
from pathlib import Path

PROGRAM = Path(os.environ["WAVETILE_TEST_BUILD"], "tools/wavetile")
DENSE = "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b)"
MIXED = (
    "in a e4m3[m,k]; in sa e8m0[m,k/32]; in b e2m1[n,k]; in sb e8m0[n,k/32];"
    "out d bf16[m,n] = dot(a*sa, b*sb); schedule tile=64x64x128 mfma=32x32x64"
)
PING_PONG = ("-e", DENSE + "; schedule pipeline=ping_pong", "--arch", "gfx942")
TWO_RUNS = ("-e", MIXED, "--arch", "gfx950")
STREAMING = ("-e", DENSE + "; schedule pipeline=streaming", "--arch", "gfx90a", "--size", "m=8")
QUANTISED = (
    "-e",
    "in a f16[m,k]; in w u4[n,k]; in s f16[n,k/128]; out d f16[m,n] = dot(a, (w - 8)*s)",
    "--arch",
    "gfx942",
)
ATTENTION = (
    "-e",
    "in q f16[batch,sq,d]; in k f16[batch,sk,d]; in v f16[batch,sk,d]; in len i32[batch];"
    "out o f16[batch,sq,d] = attention(q, k, v, k_len=len); size d=64; schedule tile=64x32",
    "--arch",
    "gfx942",
)
MARKUP = """<img src=x onerror="alert('1')">&amp;<!--"""


def wavetile(*arguments, status=0, **options):
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


@functools.cache
def page(*arguments):
    return wavetile("explain", *arguments, "--html")


@functools.cache
def explained(*arguments):
    return json.loads(wavetile("explain", *arguments, "--json"))


def section(text, name):
    return re.search(f'<section id="{name}">(.*?)</section>', text, re.S)[1]


def tables(text, kind):
    """For each figure of a kind: its caption, and its cells by the headings of row and column."""
    for caption, body in re.findall(f'<figure class="{kind}">(.*?)\n(.*?)</table>', text, re.S):
        heading, *rows = [re.split("<t[hd][^>]*>", r.strip())[1:] for r in body.split("<tr>")[1:]]
        columns = [int(column) for column in heading[1:]]
        yield (
            caption,
            {
                (row[0], column): cell
                for row in rows
                for column, cell in zip(columns, row[1:], strict=True)
            },
        )


def lanes_of_elements(cells):
    held = {}
    for (run, line), lane in cells.items():
        ends = [int(number) for number in re.findall(r"\d+", run)]
        held.update({(line, element): int(lane) for element in range(ends[0], ends[-1] + 1)})
    return held


class Source:
    """Evaluates the index functions of the generated source, whose expressions are Python too."""

    def __init__(self, arguments):
        self.text = wavetile("gen", *arguments)

    def after(self, operand):
        return self.text[self.text.rindex(f"struct {operand} :") :]

    def call(self, operand, function, **arguments):
        body = re.search(
            rf" {function}\(int [^)]*\) \{{\s*return \{{?(.*?)\}}?;", self.after(operand)
        )
        return eval(body[1].replace("/", "//"), arguments)


class Figures(unittest.TestCase):
    def test_fragments_are_what_the_source_reads(self):
        for arguments, sizes in ((PING_PONG, (16, 32)), (TWO_RUNS, (32, 64))):
            source = Source(arguments)
            figures = list(tables(page(*arguments), "fragment"))
            self.assertEqual(len(figures), 2)
            for operand, (_, cells) in zip("AB", figures, strict=True):
                held = lanes_of_elements(cells)
                self.assertEqual(len(held), math.prod(sizes))
                self.assertEqual(set(Counter(held.values()).values()), {math.prod(sizes) // 64})
                for lane in range(64):
                    self.assertEqual(held[source.call(operand, "reader", wave=0, lane=lane)], lane)

    def test_sums_are_where_the_source_stores_them(self):
        for arguments in (PING_PONG, TWO_RUNS):
            source = Source(arguments)
            vector = int(re.search(r"\bVECTOR = (\d+)", source.text)[1])
            ((_, cells),) = tables(page(*arguments), "sums")
            held = lanes_of_elements(cells)
            for lane in range(64):
                row = source.call("B", "lane_row", wave=0, lane=lane)
                column = source.call("B", "lane_column", wave=0, lane=lane, VECTOR=vector)
                self.assertEqual([held[row, column + i] for i in range(4)], [lane] * 4)

    def test_banks_follow_the_swizzle_of_the_source(self):
        source, text = Source(PING_PONG), page(*PING_PONG)
        row_bytes = 2 * int(explained(*PING_PONG)["plan"]["tile"].split("x")[2])
        for when in ("before", "after"):
            figures = list(tables(text, when))
            self.assertEqual(len(figures), 2)
            for operand, (caption, cells) in zip("AB", figures, strict=True):
                banks = {int(n): bank for (_, bank), cell in cells.items() for n in cell.split()}
                for lane in range(64):
                    line, k = source.call(operand, "reader", wave=0, lane=lane)
                    offset = line * row_bytes + 2 * k
                    if when == "after":
                        offset = source.call(operand, "swizzle", offset=offset)
                    self.assertEqual(banks[lane], offset // 4 % 32)
                ways = max(len(cell.split()) for cell in cells.values())
                self.assertEqual(ways > 1, when == "before")
                self.assertIn(f"{ways}-way" if ways > 1 else "no conflict", caption)
        self.assertEqual(explained(*PING_PONG)["expected"]["lds_conflict_cycles"], 0)

    def test_other_families_show_each_operand(self):
        for arguments, names in ((QUANTISED, "aw"), (ATTENTION, "kv")):
            text = page(*arguments)
            self.assertIn("<circle", section(text, "roofline"))
            self.assertIn('<rect class="mfma"', section(text, "timeline"))
            for name, (caption, cells) in zip(names, tables(text, "fragment"), strict=True):
                each = int(re.search(f"<code>{name}</code>.* (\\d+) elements", caption)[1])
                counts = Counter(lanes_of_elements(cells).values())
                self.assertEqual(counts, dict.fromkeys(range(64), each))
            for _, (_, cells) in zip(names, tables(text, "after"), strict=True):
                lanes = " ".join(cells.values()).split()
                self.assertEqual(sorted(map(int, lanes)), list(range(64)))

    def test_streaming_has_no_banks(self):
        banks = section(page(*STREAMING), "banks")
        self.assertEqual(banks.count("straight to registers"), 2)
        self.assertNotIn("<table", banks)

    def test_timeline_holds_two_iterations_of_each_wave(self):
        timeline, facts = section(page(*PING_PONG), "timeline"), explained(*PING_PONG)
        self.assertIn("Two typical iterations", timeline)
        self.assertEqual(len(re.findall(r"SIMD \d, wave \d", timeline)), 8)
        mfmas = re.findall(
            r'<rect class="mfma" x="\d+" y="(\d+)" width="(\d+)"[^>]*><title>(\w+) v_mfma', timeline
        )
        busy = Counter()
        for top, width, address in mfmas:
            busy[int(top)] += int(width)
            self.assertIn(int(address, 16), range(*facts["main_loop"]))
        self.assertEqual(len(busy), 8)
        self.assertEqual(busy[min(busy)], 2 * facts["main_loop_counts"]["mfma_cycles"])
        percent = int(re.search(r"in (\d+)% of which", timeline)[1])
        self.assertAlmostEqual(percent, 100 * facts["expected"]["loop_mfma_utilisation"], delta=8)

    def test_the_point_lies_at_the_expected_rate(self):
        for arguments in (PING_PONG, STREAMING):
            roofline, expected = section(page(*arguments), "roofline"), explained(*arguments)
            point = re.search(r'cx="([\d.]+)" cy="([\d.]+)"', roofline)
            rate, traffic = expected["expected"]["tflops"], expected["expected"]["tb_per_s"]
            axes = {r"M([\d.]+) \d+V": rate / traffic, r"M\d+ ([\d.]+)H": rate}
            for pixel, (line, value) in zip(point.groups(), axes.items(), strict=True):
                ticks = re.findall(f'"grid" d="{line}[^>]*><text[^>]*>([^<]*)', roofline)
                (first, least), (second, _) = [map(float, tick) for tick in ticks[:2]]
                shown = least * 10 ** ((float(pixel) - first) / (second - first))
                self.assertAlmostEqual(shown / value, 1, delta=0.01)

    def test_every_figure_names_its_source(self):
        for arguments in (PING_PONG, TWO_RUNS, STREAMING):
            figures = page(*arguments).split("<figure")[1:]
            self.assertGreaterEqual(len(figures), 8)
            for figure in figures:
                self.assertRegex(figure, '^[^>]*><figcaption><span class="source (counted|simul)')
            self.assertNotRegex(page(*arguments), "measured|<script|<link|src=|href=|url\\(")

    def test_sizes_with_little_or_nothing_to_show(self):
        pinned = ("-e", DENSE + "; schedule tile=64x64x32 split_k=1", "--arch", "gfx942", "--size")
        for sizes in ("m=0,n=8,k=8", "m=8,n=8,k=0"):
            self.assertIn("Nothing is multiplied", section(page(*pinned, sizes), "roofline"))
        self.assertIn("does not repeat", section(page(*pinned, "m=1,n=1,k=1"), "timeline"))
        for sizes in ("m=0,n=8,k=8", "m=8,n=8,k=0", "m=1,n=1,k=1"):
            self.assertNotRegex(page(*pinned, sizes), r"\b(nan|inf)\b")

    def test_it_stands_without_the_simulator(self):
        environment = {**os.environ, "WAVETILE_SIM_LIBRARY": "missing.so"}
        text = wavetile("explain", *PING_PONG, "--html", env=environment)
        self.assertEqual(text.count("could not time"), 2)
        self.assertEqual(section(text, "banks"), section(page(*PING_PONG), "banks"))


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.page = self.folder / "page.html"

    def explain_markup(self):
        spec = (
            f"kernel script # </pre>{MARKUP}\nin a f16[m,k]; in b f16[n,k]; in style f32[n]\n"
            "out d f16[m,n] = where(dot(a, b)<style, 0, style)\nschedule tile=32x32x32"
        )
        (self.folder / MARKUP).write_text(spec)
        arguments = (MARKUP, "--arch", "gfx942", "--html", "-o", self.page)
        self.assertEqual(wavetile("explain", *arguments, cwd=self.folder), "")
        return self.page.read_text()

    def assert_is_text(self, text):
        self.assertEqual(unescape(re.search('id="file">([^<]*)</code>', text)[1]), MARKUP)
        self.assertIn("dot(a, b) < style", unescape(re.search('id="spec">([^<]*)</pre>', text)[1]))
        self.assertNotIn("<img", text)

    def test_the_users_text_stays_text(self):
        self.assert_is_text(self.explain_markup())

    def test_a_browser_finds_the_same_page(self):
        browser = shutil.which("chromium")
        if not browser:
            self.skipTest("needs chromium on the PATH")
        written = self.explain_markup()
        flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
        flags += ["disable-background-networking", "disable-component-update", "dump-dom"]
        flags += [f"user-data-dir={self.folder}/profile"] + ["no-sandbox"] * (os.geteuid() == 0)
        command = [browser, *(f"--{flag}" for flag in flags), self.page.as_uri()]
        found = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        self.assert_is_text(found)
        for tag in ("<section", "<figure", "<td", "<rect", "<title"):
            self.assertEqual(found.count(tag), written.count(tag))

    def test_bad_requests_write_nothing(self):
        spec = self.folder / "dense.wt"
        spec.write_text(DENSE)
        for message, *options in (
            ("add --html", "-o", self.page),
            ("does not go with --json", "--html", "--json", "-o", self.page),
            ("would overwrite the input", "--html", "-o", spec),
            ("cannot write", "--html", "-o", self.folder / "missing/page.html"),
            ("[--html [-o FILE]]", "--html", self.page),
        ):
            self.assertIn(
                message, wavetile("explain", spec, "--arch", "gfx942", *options, status=2)
            )
        self.assertEqual(list(self.folder.iterdir()), [spec])
        self.assertEqual(spec.read_text(), DENSE)


if __name__ == "__main__":
    unittest.main(verbosity=2)
