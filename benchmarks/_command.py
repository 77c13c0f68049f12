"""Runs the ptesim command as a user would, and measures it."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MODELS = Path(__file__).resolve().parents[1] / "models"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """Of the largest process."""
    imported_torch: bool


def measure(*arguments: object, out: Path) -> Cost:
    """The cache is in `out`, so a new folder makes a cold run. Every test must pass."""
    command = [sys.executable, "-X", "importtime", "-m", "ptesim", *map(str, arguments)]
    environment = os.environ | {"PTESIM_CACHE": str(out / "cache")}
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen([*command, "--out", out], env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        lines = log.read().splitlines()
    if status != 0:
        sys.exit("\n".join(line for line in lines if not line.startswith("import time:")))
    torch = any(line.split("|")[-1].strip() == "torch" for line in lines)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, torch)
