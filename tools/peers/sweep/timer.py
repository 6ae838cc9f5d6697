"""Times launch descriptions with the simulator's model."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..description import Description


class TimerError(Exception):
    """It is no fault of the peer's, so it must not count against the settings."""


class Timing(NamedTuple):
    us: float
    model: str


def simulate(wavetile: str, description: Description) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        path = description.write(Path(scratch))
        command = [wavetile, "bench", "--launch", str(path), "--device", "sim", "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise TimerError(f"cannot time {description.comment}:\n{result.stderr.strip()}")
    report = json.loads(result.stdout)
    return Timing(report["us"], report["model"])
