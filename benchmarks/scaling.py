"""What ten times the models, and ten times the weights in one model, cost from cold."""

import shutil
import tempfile
from pathlib import Path

from _command import MODELS, Cost, measure

MODEL = """
import torch

def layers(count):
    linears = (torch.nn.Linear(1024, 1024) for _ in range(count))
    return torch.nn.Sequential(*linears), (torch.randn(1, 1024),)

def small():
    return layers(1)

def large():
    return layers(10)
"""


def many_models(folder: Path, count: int) -> Cost:
    copies = [folder / f"copy_{index}.pte" for index in range(count)]
    for copy in copies:
        shutil.copy(MODELS / "conv_channels_last.m55.fp32.pte", copy)
    return measure("run", *copies, out=folder / f"{count}_models")


def compare(what: str, one: Cost, ten: Cost) -> None:
    print(
        f"{what}: {one.seconds:.1f} s to {ten.seconds:.1f} s ({ten.seconds / one.seconds:.1f}x), "
        f"{one.peak_megabytes:.0f} MB to {ten.peak_megabytes:.0f} MB "
        f"({ten.peak_megabytes / one.peak_megabytes:.1f}x); goal 12x"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare("10 and 100 models", many_models(folder, 10), many_models(folder, 100))

        (folder / "model.py").write_text(MODEL)
        sizes = ("small", "large")
        whole = [measure("run", f"{folder}/model.py:{size}", out=folder / size) for size in sizes]
        compare("4 and 40 MB of weights, with export", *whole)
        files = [next(folder.glob(f"{size}/{size}.*/*.pte")) for size in sizes]
        stored = [measure("run", file, out=folder / file.stem) for file in files]
        compare("4 and 40 MB of weights, from the .pte", *stored)


if __name__ == "__main__":
    main()
