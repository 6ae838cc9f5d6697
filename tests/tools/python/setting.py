"""Finds a Python that has what a test needs, and points the package at this build."""

import importlib.util
import os
import sys
from pathlib import Path

SOURCE = Path(os.environ["WAVETILE_TEST_SOURCE"])
BUILD = Path(os.environ["WAVETILE_TEST_BUILD"])

# Python cannot load a sanitized library, so take the build of the simulator that tools/check names.
if os.environ.get("WAVETILE_SIM_LIBRARY"):
    BUILD = Path(os.environ["WAVETILE_SIM_LIBRARY"]).parents[2]


def need(*modules):
    if not all(importlib.util.find_spec(name) for name in modules):
        if python := os.environ.pop("WAVETILE_TEST_PYTHON", ""):
            os.execv(python, [python, *sys.argv])
        print(f"skipped: needs a Python with {' and '.join(modules)} in WAVETILE_TEST_PYTHON")
        sys.exit(77)
    os.environ.setdefault("WAVETILE_LIBRARY", str(BUILD / "runtime/libwavetile.so"))
    os.environ.setdefault("WAVETILE_SIM_LIBRARY", str(BUILD / "tools/sim/libwavetile-sim.so"))
    os.environ.setdefault("WAVETILE_CACHE_DIR", str(BUILD / "cache"))
    sys.path.insert(0, str(SOURCE / "tools/python"))
