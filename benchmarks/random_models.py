"""The share of random PyTorch models that come through export, build and simulation right.

    python benchmarks/random_models.py [TARGET[.PRECISION]...] [--seeds FIRST:END] [--shrink]

Each model is left in the output folder, where `ptesim run seed_N.py:model` repeats it.
"""

import argparse
import collections
import gc
import os
import sys
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from helpers.random_models.drawing import draw
from helpers.random_models.trial import Outcome, attempt, smallest


def seeds_in(text: str) -> list[int]:
    """Such as `0:300`, which leaves out 300, or `7,12`."""
    first, colon, end = text.partition(":")
    return list(range(int(first), int(end)) if colon else map(int, text.split(",")))


def measure(name: str, seeds: list[int], out: Path, *, shrink: bool) -> bool:
    target, _, precision = name.partition(".")
    counts: collections.Counter[str] = collections.Counter()
    for seed in seeds:
        sketch = draw(seed)
        trial = attempt(sketch, target, precision or None, out)
        counts[trial.outcome] += 1
        if trial.outcome != Outcome.RIGHT:
            print(f"{name} seed {seed}: {trial.outcome}: {trial.reason}", flush=True)
        if shrink and trial.is_fault:
            print(smallest(sketch, trial, out / "shrunk").python(), flush=True)
        if counts.total() == 1:
            # The collector would walk over all that the first export imported, again and again.
            gc.freeze()
    shares = (f"{counts[each]} {each} ({counts[each] / len(seeds):.1%})" for each in Outcome)
    print(f"{name}, {len(seeds)} seeds: {', '.join(shares)}", flush=True)
    return not counts[Outcome.WRONG]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["m55.int8", "u55.int8", "u85.int8"])
    parser.add_argument("--seeds", type=seeds_in, default="8000:8300", help=seeds_in.__doc__)
    parser.add_argument("--shrink", action="store_true", help="print each fault as a small model")
    parser.add_argument("--out", type=Path, default=Path("ptesim-out/random"))
    given = parser.parse_args()
    verdicts = [measure(t, given.seeds, given.out, shrink=given.shrink) for t in given.targets]
    sys.exit(not all(verdicts))
