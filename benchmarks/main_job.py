"""The default suite from cold, and a build that has nothing to do."""

import statistics
import tempfile
from pathlib import Path

from _command import MODELS, measure

REPEATS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cold = measure("run", MODELS, out=Path(folder))
        reruns = [measure("build", MODELS, out=Path(folder)) for _ in range(REPEATS)]
    rerun = statistics.median(cost.seconds for cost in reruns)
    print(
        f"default suite from cold: {cold.seconds:.1f} s, {cold.cpu_seconds:.1f} CPU s (goal 60 s)"
    )
    print(f"ptesim build, nothing changed: {rerun:.2f} s, median of {REPEATS} (goal 1 s)")
    print(f"torch imported: {any(cost.imported_torch for cost in (cold, *reruns))}")


if __name__ == "__main__":
    main()
