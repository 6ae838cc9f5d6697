"""Kernels that others validated on hardware must give the right numbers on the simulator."""

import os
import subprocess
import unittest
from pathlib import Path

# Each type, layout, MFMA shape and way into LDS at least once; WAVETILE_TEST_LONG=1 runs all.
SHORT_TRITON = (
    "-f16-nk-mfma32|bf16-kn-direct|i8-kn-mfma16|fp8-nk-mfma16|attention-f16|e5m2|pong|fp8-f32"
)


class Results(unittest.TestCase):
    def need(self, variable):
        return os.environ.get(variable) or self.skipTest(f"${variable} is not set")

    def check(self, python, module, *arguments):
        build = Path(self.need("WAVETILE_TEST_BUILD"))
        command = [python, "-m", module, *arguments, "--wavetile", build / "tools/wavetile"]
        environment = os.environ | {"TRITON_CACHE_DIR": str(build / "triton-cache")}
        environment.setdefault("WAVETILE_SIM_LIBRARY", str(build / "tools/sim/libwavetile-sim.so"))
        result = subprocess.run(
            command, env=environment, check=False, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_aiter(self):
        repository = self.need("WAVETILE_TEST_AITER")
        table = Path(self.need("WAVETILE_TEST_DATA"), "calibration.csv")
        self.check(self.need("WAVETILE_TEST_PYTHON"), "tools.peers.aiter.check", table, repository)

    def test_triton(self):
        python = os.environ.get("WAVETILE_TEST_TRITON_PYTHON")
        if not python:
            python = self.need("WAVETILE_TEST_PYTHON")
            probe = [python, "-c", "import triton"]
            if subprocess.run(probe, check=False, capture_output=True).returncode != 0:
                self.skipTest(f"{python} has no Triton; set $WAVETILE_TEST_TRITON_PYTHON")
        only = "" if os.environ.get("WAVETILE_TEST_LONG") == "1" else SHORT_TRITON
        self.check(python, "tools.peers.triton.check", f"--only={only}")


if __name__ == "__main__":
    unittest.main(verbosity=2)
