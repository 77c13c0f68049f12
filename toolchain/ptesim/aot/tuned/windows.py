"""The geometry of a window that slides over channels-last images, as in window.h."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptesim.aot.plan import Struct
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import record
from ptesim.aot.view import View

Pair = tuple[int, int]


class Axis(NamedTuple):
    size: int
    outputs: int
    taps: int
    stride: int
    dilation: int
    start: int

    @property
    def is_padded(self) -> bool:
        last = self.start + (self.outputs - 1) * self.stride + (self.taps - 1) * self.dilation
        return self.start < 0 or last >= self.size


class Phase(NamedTuple):
    """The outputs `first`, `first + stride`, ... of a transposed convolution, as a plain one."""

    first: int
    taps: list[int]
    """Those of the kernel that reach these outputs, in the order that they meet the input."""
    axis: Axis


class Sliding(NamedTuple):
    kernel: Pair
    stride: Pair
    padding: Pair
    dilation: Pair = (1, 1)

    @classmethod
    def of(
        cls,
        kernel: Sequence[int],
        stride: Sequence[int],
        padding: Sequence[int],
        dilation: Sequence[int] = (1,),
    ) -> "Sliding":
        sliding = cls(pair(kernel), pair(stride or kernel), pair(padding), pair(dilation))
        require(
            min(*sliding.kernel, *sliding.stride, *sliding.dilation) > 0 <= min(sliding.padding),
            "its kernel, stride, padding or dilation is out of range",
        )
        return sliding

    def axes(self, out: View, x: View, ceil_mode: bool = False) -> tuple[Axis, Axis]:
        """For images of the shape NHWC."""
        axes = []
        for dim, (taps, stride, padding, dilation) in enumerate(zip(*self, strict=True), 1):
            size = x.shape[dim]
            room = size + 2 * padding - dilation * (taps - 1) - 1
            outputs = (room + (stride - 1) * ceil_mode) // stride + 1
            if ceil_mode and (outputs - 1) * stride >= size + padding:
                outputs -= 1
            require(out.shape[dim] == outputs, "the result's size does not follow from the window")
            axes.append(Axis(size, outputs, taps, stride, dilation, -padding))
        return axes[0], axes[1]

    def phases(self, out: View, x: View, dim: int) -> Iterator[Phase]:
        """Of a transposed convolution, along dimension 1 or 2 of NHWC."""
        taps, stride, padding, dilation = (values[dim - 1] for values in self)
        size, outputs = x.shape[dim], out.shape[dim]
        extra = outputs - ((size - 1) * stride - 2 * padding + dilation * (taps - 1) + 1)
        require(0 <= extra < max(stride, dilation), "the result's size does not fit the window")
        spacing = dilation // math.gcd(stride, dilation)
        for first in range(min(stride, outputs)):
            places = {tap: first + padding - tap * dilation for tap in reversed(range(taps))}
            reaching = [tap for tap, place in places.items() if place % stride == 0]
            # Outputs that no tap reaches are the bias: one tap that misses the image gives that.
            start = places[reaching[0]] // stride if reaching else size
            reaching = reaching or [0]
            count = len(range(first, outputs, stride))
            yield Phase(first, reaching, Axis(size, count, len(reaching), 1, spacing, start))


def pair(values: Sequence[int]) -> Pair:
    require(len(values) in (1, 2), f"{list(values)} is not one number or two")
    return values[0], values[-1]


def even_windows(shape: Sequence[int], outputs: Sequence[int]) -> tuple[int, ...] | None:
    """The kernel of an adaptive pooling, if all of its windows are alike."""
    pairs = list(zip(shape[-2:], outputs[-2:], strict=False))
    alike = len(pairs) == 2 and all(count > 0 and size % count == 0 for size, count in pairs)
    return tuple(size // count for size, count in pairs) if alike else None


def channels_last(image: View) -> View:
    """NCHW as NHWC."""
    require(image.rank == 4, f"an image has 4 dimensions, not {image.rank}")
    return image.move(1, 3)


def window(rows: Axis, columns: Axis, x: View) -> Struct:
    images, _, _, channels = x.shape
    fields = {"rows": tuple(rows), "columns": tuple(columns), "images": images}
    return record("Window", fields | {"channels": channels})
