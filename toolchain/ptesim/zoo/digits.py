"""A small CNN, trained here on the 8x8 handwritten digits that come with scikit-learn."""

import torch
from sklearn.datasets import load_digits
from torch import Tensor, nn

from ptesim.model import Model
from ptesim.zoo.synthetic import seeded

HELD_OUT = 120
_CALIBRATION_IMAGES = 64
_DARKEST = 16
_EPOCHS = 12
_BATCH = 64


@seeded
def digits() -> Model:
    pixels, classes = load_digits(return_X_y=True)
    order = torch.randperm(len(classes))
    images = torch.from_numpy(pixels / _DARKEST).reshape(-1, 1, 8, 8)[order]
    labels = torch.from_numpy(classes)[order]
    network = nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 3, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(16 * 4 * 4, 10),
    )
    # In float64, so that the order in which a machine adds does not show in the float32 weights.
    _train(network.double(), images[HELD_OUT:], labels[HELD_OUT:])
    inputs = [(image.float(),) for image in images[: HELD_OUT + _CALIBRATION_IMAGES].split(1)]
    return Model(
        network.float().eval(),
        inputs[0],
        cases=inputs[1:HELD_OUT],
        calibration=inputs[HELD_OUT:],
        labels=labels[:HELD_OUT].tolist(),
    )


@torch.enable_grad()
def _train(network: nn.Module, images: Tensor, labels: Tensor) -> None:
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _EPOCHS)
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(labels)).split(_BATCH):
            optimizer.zero_grad()
            guesses = network(images[batch])
            nn.functional.cross_entropy(guesses, labels[batch], label_smoothing=0.05).backward()
            optimizer.step()
        schedule.step()
    optimizer.zero_grad()
