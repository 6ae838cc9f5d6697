"""Builds the C library with Meson, and puts it in the package with its helper and the simulator."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WAVETILE_BUILD") or ROOT / "build-python")
VERSION = re.findall(r"^  version: '(.*)'", (ROOT / "meson.build").read_text(), re.MULTILINE)[0]
PRODUCTS = {
    "libwavetile.so": f"runtime/libwavetile.so.{VERSION}",
    "wavetile-compile": "runtime/wavetile-compile",
    "libwavetile-sim.so": "tools/sim/libwavetile-sim.so",
}


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        if not (BUILD / "build.ninja").exists():
            options = ["-Dtests=disabled", "-Ddebug=false"]
            subprocess.run(["meson", "setup", BUILD, ROOT, *options], check=True)
        subprocess.run(["ninja", "-C", BUILD, *PRODUCTS.values()], check=True)
        for name, path in PRODUCTS.items():
            shutil.copy(BUILD / path, Path(self.build_lib, "wavetile", name))


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=VERSION,
    cmdclass={"build_py": BuildWithLibrary},
    distclass=BinaryDistribution,
    options={"build": {"build_base": f"{BUILD}-wheel"}},
)
