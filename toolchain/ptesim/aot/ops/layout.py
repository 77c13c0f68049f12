"""Operators that only look at their input through other strides."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from ptesim.aot.graph import RESHAPE, Node
from ptesim.aot.loops import copy, dense, reshaped
from ptesim.aot.operator import Operator
from ptesim.aot.plan import Plan
from ptesim.aot.refusal import require
from ptesim.aot.view import View


def sliced(x: View, dim: int, start: int | None, end: int | None, step: int) -> View:
    require(step > 0, "a slice's step must be positive")
    places = range(x.shape[x.axis(dim)])[start:end:step]
    return x.narrow(dim, places.start, len(places), step if len(places) > 1 else 1)


def selected(x: View, dim: int, index: int) -> View:
    return x.select(dim, _from_front(x, dim, index))


def _from_front(x: View, dim: int, index: int) -> int:
    return index + x.shape[x.axis(dim)] if index < 0 else index


def _same(x: View, *_: object) -> View:
    return x


def _transpose(x: View, first: int, second: int) -> View:
    swap = {x.axis(first): x.axis(second), x.axis(second): x.axis(first)}
    return x.permute([swap.get(dim, dim) for dim in range(x.rank)])


def _expand(x: View, sizes: Sequence[int], _implicit: bool) -> View:
    old = (1,) * (len(sizes) - x.rank) + x.shape
    return x.broadcast([was if size == -1 else size for was, size in zip(old, sizes, strict=True)])


def _repeat(x: View, counts: Sequence[int]) -> View:
    x = x.broadcast((1,) * (len(counts) - x.rank) + x.shape)
    shape = [size for pair in zip(counts, x.shape, strict=True) for size in pair]
    for dim in reversed(range(x.rank)):
        x = x.unsqueeze(dim)
    return x.broadcast(shape)


def _flip(x: View, dims: Sequence[int]) -> View:
    for dim in dims if x.rank else ():
        x = x.narrow(dim, x.shape[dim] - 1, x.shape[dim], -1)
    return x


def _diagonal(x: View, offset: int, first: int, second: int) -> View:
    x = x.permute(
        [*(d for d in range(x.rank) if d not in (x.axis(first), x.axis(second))), first, second]
    )
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(x.shape[-2] - row, x.shape[-1] - column), 0)
    x = x.narrow(-2, row, length).narrow(-1, column, length)
    return replace(x, shape=x.shape[:-1], strides=(*x.strides[:-2], sum(x.strides[-2:])))


def _unfold(x: View, dim: int, size: int, step: int) -> View:
    x = x if x.rank else x.unsqueeze(0)
    require(step > 0 and 0 <= size <= x.shape[dim], "the windows do not fit")
    count, stride = (x.shape[dim] - size) // step + 1, x.strides[dim]
    shape, strides = list(x.shape), list(x.strides)
    shape[dim], strides[dim] = count, stride * step
    return replace(x, shape=(*shape, size), strides=(*strides, stride))


def _pixel_shuffle(x: View, factor: int) -> View:
    x = x.split(-3, [x.shape[-3] // factor**2, factor, factor])
    return x.permute([*range(x.rank - 5), -5, -2, -4, -1, -3])


def _pixel_unshuffle(x: View, factor: int) -> View:
    x = x.split(-2, [x.shape[-2] // factor, factor]).split(-1, [x.shape[-1] // factor, factor])
    return x.permute([*range(x.rank - 5), -5, -3, -1, -4, -2])


def _split_with_sizes(x: View, sizes: Sequence[int], dim: int) -> tuple[View, ...]:
    starts = accumulate(sizes, initial=0)
    return tuple(x.narrow(dim, start, size) for start, size in zip(starts, sizes, strict=False))


def _split(x: View, size: int, dim: int, *, count: int) -> tuple[View, ...]:
    return tuple(sliced(x, dim, part * size, (part + 1) * size, 1) for part in range(count))


def _unbind(x: View, dim: int, *, count: int) -> tuple[View, ...]:
    return _split(x, 1, dim, count=count)


# A result has the elements of the output in their order, and is reshaped to it where need be.
REARRANGEMENTS: dict[str, Callable[..., View | tuple[View, ...]]] = {
    **dict.fromkeys(
        (
            RESHAPE,
            "aten::_conj_physical.out",
            "aten::_to_copy.out",
            "aten::alias_copy.out",
            "aten::clone.out",
            "aten::detach_copy.out",
            "aten::lift_fresh_copy.out",
            "aten::squeeze_copy.dim_out",
            "aten::squeeze_copy.dims_out",
            "aten::unsqueeze_copy.out",
            "aten::view_copy.out",
            "dim_order_ops::_clone_dim_order.out",
            "dim_order_ops::_to_dim_order_copy.out",
            "et_copy::_d2h_copy.out",
            "et_copy::_h2d_copy.out",
        ),
        _same,
    ),
    "aten::diagonal_copy.out": _diagonal,
    "aten::expand_copy.out": _expand,
    "aten::flip.out": _flip,
    "aten::narrow_copy.out": lambda x, dim, at, size: x.narrow(dim, _from_front(x, dim, at), size),
    "aten::permute_copy.out": View.permute,
    "aten::pixel_shuffle.out": _pixel_shuffle,
    "aten::pixel_unshuffle.out": _pixel_unshuffle,
    "aten::repeat.out": _repeat,
    "aten::select_copy.int_out": selected,
    "aten::slice_copy.Tensor_out": sliced,
    "aten::split_copy.Tensor_out": _split,
    "aten::split_with_sizes_copy.out": _split_with_sizes,
    "aten::t_copy.out": lambda x: _transpose(x, 0, -1),
    "aten::transpose_copy.int_out": _transpose,
    "aten::unbind_copy.int_out": _unbind,
    "aten::unfold_copy.out": _unfold,
}


def rearranged(node: Node, source: View) -> tuple[View, ...]:
    rearrange = REARRANGEMENTS[node.operator]
    count = {"count": len(node.outputs)} if rearrange in (_split, _unbind) else {}
    result = rearrange(source, *node.args[1:], **count)
    return result if isinstance(result, tuple) else (result,)


def _lower(plan: Plan, node: Node) -> None:
    source = node.args[0]
    for tensor, view in zip(node.outputs, rearranged(node, plan.view(source)), strict=True):
        shaped = view.reshape(tensor.shape)
        # A view follows its tensor through changes in place. A copy does not.
        may_share = node.operator == RESHAPE or not (source.mutable or tensor.mutable)
        is_ready = shaped and shaped.dtype is tensor.dtype and shaped.is_dense(tensor.order)
        if shaped and is_ready and may_share and not view.is_constant:
            plan.bind(tensor, dense(plan, shaped, tensor.order))
        elif not shaped and (out := plan.view(tensor).reshape(view.shape)):
            copy(plan, out, view)
        else:
            copy(plan, plan.view(tensor), reshaped(plan, view, tensor.shape))


def _as_strided(plan: Plan, node: Node) -> None:
    source, shape, strides, offset = node.args
    storage = dense(plan, plan.view(source), source.file_order)
    view = replace(storage, shape=shape, strides=strides, offset=storage.offset + (offset or 0))
    reach = (offset or 0) + sum(
        (size - 1) * step for size, step in zip(shape, strides, strict=True)
    )
    require(
        min(offset or 0, *strides, 0) == 0 and reach < source.numel, "it reads beyond its input"
    )
    copy(plan, plan.view(node.outputs[0]), view)


OPERATORS = dict.fromkeys(REARRANGEMENTS, Operator(_lower)) | {
    "aten::as_strided_copy.out": Operator(_as_strided, limits="stays inside its input"),
}
