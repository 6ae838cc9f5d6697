"""Kernels that others validated on hardware must give the right numbers on the simulator."""

import os
import subprocess
import unittest
from pathlib import Path


class Results(unittest.TestCase):
    def need(self, variable):
        return os.environ.get(variable) or self.skipTest(f"${variable} is not set")

    def check(self, python, module, *arguments):
        build = Path(self.need("WAVETILE_TEST_BUILD"))
        command = [python, "-m", module, *arguments, "--wavetile", build / "tools/wavetile"]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_aiter(self):
        repository = self.need("WAVETILE_TEST_AITER")
        table = Path(self.need("WAVETILE_TEST_DATA"), "calibration.csv")
        self.check(self.need("WAVETILE_TEST_PYTHON"), "tools.peers.aiter.check", table, repository)

    def test_triton(self):
        self.check(self.need("WAVETILE_TEST_TRITON_PYTHON"), "tools.peers.triton.check")


if __name__ == "__main__":
    unittest.main(verbosity=2)
