"""tools/calibrate, on a made-up repository of AITER's layout, and its arithmetic."""

import csv
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from tools.calibration import fit, report
from tools.calibration.measurements import Comparison, Measurement, prepare
from tools.peers.aiter.repository import Repository
from tools.peers.aiter.rows import Row

SOURCE = Path(os.environ["WAVETILE_TEST_SOURCE"])
BUILD = Path(os.environ["WAVETILE_TEST_BUILD"])

# It sleeps for 1024 cycles per 128 of k.
KERNEL = """
extern "C" __attribute__((global)) void nap(unsigned k) {
    for (unsigned i = 0; i < k; i += 128)
        __builtin_amdgcn_s_sleep(16);
}
"""
COMPILE = (
    "clang-22 -x hip --offload-arch=gfx942 --cuda-device-only --no-gpu-bundle-output -nogpuinc "
    "-nogpulib -O2 nap.hip -o hsa/nap.co"
)
COMMIT = "git init && git add . && git -c user.name=test -c user.email=test@example.org commit -m x"
CELLS = {
    "arch": "gfx942",
    "cu_count": "304",
    "op": "gemm",
    "dtype": "int8",
    "m": "64",
    "n": "128",
    "k": "128000",
    "extra": "grade=A;split_k=1",
    "kernel": "nap",
    "code_object_path_in_repo": "hsa/nap.co",
    "launcher_source_path_in_repo": "launcher.cu",
    "measured_us": "1000",
    "commit": "HEAD",
}


class Command(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "hsa").mkdir()
        (cls.folder / "nap.hip").write_text(KERNEL)
        (cls.folder / "launcher.cu").write_text("struct KernelArgs {\nunsigned int k;\n};\n")
        (cls.folder / "hsa/kernels.csv").write_text("tile_m,tile_n,knl_name\n64,128,nap\n")
        script = f"{COMPILE} && {COMMIT}"
        subprocess.run(script, shell=True, cwd=cls.folder, check=True, capture_output=True)

    def calibrate(self, changes, *options):
        with (self.folder / "rows.csv").open("w", newline="", encoding="utf-8-sig") as table:
            writer = csv.DictWriter(table, CELLS)
            writer.writeheader()
            writer.writerows(CELLS | change for change in changes)
        return self.run_command("rows.csv", ".", "--build", BUILD, *options)

    def run_command(self, *arguments):
        command = [SOURCE / "tools/calibrate", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_ends_with_the_median_error_of_long_grade_a_rows(self):
        rows = [{}, {"measured_us": "5"}, {"extra": "grade=B", "kernel": "absent"}]
        result = self.calibrate(rows, "--plot", "plot.svg", "--csv", "times.csv")
        self.assertEqual(result.returncode, 0, result.stderr)
        with (self.folder / "times.csv").open() as table:
            times = [float(row["simulated_us"]) for row in csv.DictReader(table)]
        self.assertAlmostEqual(times[0], 1000 * 1024 / 2100, delta=25)
        last = result.stdout.splitlines()[-1]
        self.assertEqual(last, f"median error {1 - times[0] / 1000:.1%} over 1 rows")
        dots = ElementTree.parse(self.folder / "plot.svg").findall("{*}circle")
        self.assertEqual(len(dots), 2 + 1)  # and the legend's

    def test_lists_only_the_chosen_rows(self):
        rows = [{"k": "256", "measured_us": "7"}, {"kernel": "absent"}]
        result = self.calibrate(rows, "--only", "k=256", "--only", "m=64", "--csv", "times.csv")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(
            (self.folder / "times.csv").read_text(),
            r"^arch,cus,type,m,n,k,simulated_us,model\n"
            r"gfx942,304,int8,64,128,256,[\d.]+,\d+-\w{8}\n$",
        )
        self.assertIn("no row of grade A, m=1", self.calibrate(rows, "--only", "m=1").stderr)

    def test_names_bad_rows_and_reports_the_rest(self):
        result = self.calibrate([{"measured_us": "nan"}, {"kernel": "absent"}, {}])
        self.assertEqual(result.returncode, 1)
        self.assertIn("row 1: measured_us is 'nan'", result.stderr)
        self.assertIn("row 2: no table in hsa lists absent", result.stderr)
        self.assertRegex(result.stdout, r"2 more rows cannot be predicted(?s:.*)over 1 rows\n$")

    def test_refuses_a_table_without_usable_rows(self):
        for rows, message in ([], "no row of grade A"), ([{"k": "x"}], "cannot be predicted"):
            result = self.calibrate(rows)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(message, result.stderr)

    def test_a_wrong_table_repository_or_build_is_named_once(self):
        self.calibrate([{}, {}])
        (self.folder / "other.csv").write_text("m,n,k\n1,2,3\n4,5,6\n")
        for table, repository, build, message in [
            ("other.csv", ".", BUILD, "lacks the columns arch, cu_count, op, dtype, measured_us"),
            ("rows.csv", "absent", BUILD, "cannot find AITER's git repository in absent"),
            ("rows.csv", ".", "hsa", "hsa is no build"),
        ]:
            result = self.run_command(table, repository, "--build", build)
            self.assertEqual((result.returncode, result.stderr.count("\n")), (2, 1))
            self.assertIn(message, result.stderr)

    def test_the_fits_predictor_agrees_with_bench(self):
        self.calibrate([{}], "--csv", "times.csv")
        expected = float((self.folder / "times.csv").read_text().splitlines()[1].split(",")[-2])
        rows = [prepare(1, CELLS, Repository(self.folder), self.folder)]
        predictor = fit.Predictor(BUILD / "tools/calibration/predictor", rows)
        self.addCleanup(predictor.close)
        values = predictor.committed
        self.assertLessEqual(fit.PRIORS.keys(), values.keys())
        self.assertAlmostEqual(predictor.predict(values, rows)[0], expected, delta=0.01)
        slower = values | {"gfx942.launch_us": values["gfx942.launch_us"] + 3}
        self.assertAlmostEqual(predictor.predict(slower, rows)[0], expected + 3, delta=0.01)


def measurement(number, us, kernel="a", flops=1):
    return Measurement(
        number, Row.parse(CELLS | {"code_object_path_in_repo": kernel}), us, flops, Path()
    )


class ProportionalModel:
    def predict(self, values, rows):
        return [values["queueing"] * row.flops for row in rows]


class Arithmetic(unittest.TestCase):
    def test_a_fit_finds_the_parameter_despite_an_outlier(self):
        rows = [measurement(i, 0.8 * 100 * i, flops=100 * i) for i in range(1, 20)]
        values = fit.fit(ProportionalModel(), [*rows, measurement(20, 5000, flops=100)])
        self.assertAlmostEqual(values["queueing"], 0.8, delta=0.02)
        self.assertEqual(values["clear_us"], fit.PRIORS["clear_us"])

    def test_a_held_out_kernel_has_no_say_in_its_own_prediction(self):
        rows = [measurement(i, 80, "a", 100) for i in range(10)]
        rows += [measurement(i, 40, "b", 100) for i in range(10, 20)]
        predicted = [each.predicted_us for each in fit.hold_out(ProportionalModel(), rows)]
        self.assertAlmostEqual(predicted[0], 40, delta=2)
        self.assertAlmostEqual(predicted[-1], 80, delta=2)

    def test_statistics(self):
        self.assertAlmostEqual(report.percentile([4, 1, 2, 3], 0.9), 3.7)
        times = [(20, 22), (30, 60), (40, 32), (50, 70)]
        comparisons = [Comparison(measurement(1, us), predicted) for us, predicted in times]
        self.assertAlmostEqual(report.median_error(comparisons), 0.3)
        self.assertAlmostEqual(report.rank_correlation(comparisons), 0.8)


if __name__ == "__main__":
    unittest.main()
