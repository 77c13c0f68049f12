"""The one error that the NPU model raises."""


class NpuError(Exception):
    """A job that an Ethos-U would refuse, or that the model cannot run."""
