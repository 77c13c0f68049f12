"""The four MLPerf Tiny networks, as the executorch wheel defines them, with random weights."""

from executorch.examples.models import mlperf_tiny

from ptesim.model import Model
from ptesim.zoo.synthetic import random_network, seeded


@seeded
def ds_cnn() -> Model:
    return random_network(mlperf_tiny.DSCNNKWS(), (1, 49, 10))


@seeded
def resnet8() -> Model:
    return random_network(mlperf_tiny.ResNet8(), (3, 32, 32))


@seeded
def mobilenet_v1() -> Model:
    return random_network(mlperf_tiny.MobileNetV1025(), (3, 96, 96))


@seeded
def autoencoder() -> Model:
    return random_network(mlperf_tiny.DeepAutoEncoder(), (640,))
