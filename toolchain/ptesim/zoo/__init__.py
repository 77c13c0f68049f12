"""Models that ptesim knows by name. Importing this table loads no torch."""

_DEFINITIONS = {
    "digits": ("digits",),
    "mlperf_tiny": ("ds_cnn", "resnet8", "mobilenet_v1", "autoencoder"),
    "operators": ("gelu", "isnan", "isinf", "conv_channels_last", "multi_io"),
}

ZOO: dict[str, str] = {
    name: f"{__name__}.{module}:{name}" for module, names in _DEFINITIONS.items() for name in names
}
"""Each name's `module:function`. The function takes nothing and returns a `ptesim.Model`."""

_CPUS = ("m55", "m85", "host")
_EVERY_CHIP = ("m55", "m85", "u55", "u65", "u85", "host")

DEFAULT_SUITE: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_DEFINITIONS["digits"] + _DEFINITIONS["mlperf_tiny"], _EVERY_CHIP),
    **dict.fromkeys(_DEFINITIONS["operators"], _CPUS),
}
"""The target families that each model of the default suite runs on."""
