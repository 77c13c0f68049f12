"""The rewrites that every graph gets."""

import numpy as np

from ptesim.aot.graph import Graph, Node, Tensor
from ptesim.aot.ops import create, layout
from ptesim.aot.refusal import RefusalError
from ptesim.aot.view import View
from ptesim.pte.dtypes import DType


def remove_unused(graph: Graph) -> None:
    needed = {value for value in graph.outputs if isinstance(value, Tensor)}
    kept = []
    for node in reversed(graph.nodes):
        if any(tensor in needed or tensor.mutable for tensor in node.outputs):
            needed.update(node.inputs)
            kept.append(node)
    graph.nodes = kept[::-1]


def fold_constants(graph: Graph) -> None:
    """Turn rearranged constants, and tensors full of one number, into constants.

    These are only new strides on the old bytes, so the image does not grow.
    """
    graph.nodes = [node for node in graph.nodes if not _fold(node)]


def _fold(node: Node) -> bool:
    if any(tensor.mutable for tensor in node.outputs):
        return False
    try:
        results = _constant_results(node)
        pairs = zip(results, node.outputs, strict=True) if results else ()
        folded = [(tensor, _fitted(view, tensor)) for view, tensor in pairs]
    except RefusalError:
        return False  # Its lowering will refuse it, by name.
    if not folded or not all(view for _, view in folded):
        return False
    for tensor, view in folded:
        tensor.constant = view
    return True


def _constant_results(node: Node) -> tuple[View, ...]:
    if node.operator in create.FILL_VALUES:
        (out,) = node.outputs
        value = create.FILL_VALUES[node.operator](*node.args)
        return (View.of_array(np.asarray(value)).broadcast(out.shape),)
    if node.operator in layout.REARRANGEMENTS and (source := node.args[0].constant):
        return layout.rearranged(node, source)
    return ()


def _fitted(view: View, tensor: Tensor) -> View | None:
    """`view` in the tensor's shape and dtype, unless that would add to the image."""
    shaped = view.reshape(tensor.shape)
    if view.dtype is tensor.dtype:
        repeats = view.nbytes > view.buffer.nbytes
        return shaped or (None if repeats else view.packed().reshape(tensor.shape))
    is_one_number = view.numel and view.buffer.nbytes == view.dtype.itemsize
    if not (shaped and is_one_number) or DType.bfloat16 in (view.dtype, tensor.dtype):
        return None
    with np.errstate(all="ignore"):
        number = view.stored().flat[:1].astype(tensor.dtype.storage).reshape(())
    return View.of_array(number).broadcast(tensor.shape)
