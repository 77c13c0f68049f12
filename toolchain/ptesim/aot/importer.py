"""Turns `forward` into a graph, recovering what the file says only through addresses."""

import re
from typing import Any

from ptesim.aot.graph import COPY_IN_PLACE, RESHAPE, Graph, Node, Tensor
from ptesim.aot.refusal import RefusalError, require
from ptesim.aot.view import Buffer, View
from ptesim.ethosu import parse_blob
from ptesim.pte import records
from ptesim.pte.dtypes import DType
from ptesim.pte.embedded_test import read_meta
from ptesim.pte.program import Program

_IN_PLACE = (COPY_IN_PLACE, "aten::index_put_")
# Their last arguments are work space for CMSIS-NN: never written, and neither a view nor a buffer.
_TAKES_SCRATCH = re.compile(r"cortex_m::quantized_\w*(conv2d|avg_pool2d|batch_matmul)")


def import_graph(program: Program) -> Graph:
    return _Importer(program).graph


def _new_tensor(value: records.Tensor) -> Tensor:
    order = value.dim_order
    return Tensor(value.dtype, value.shape, order, index=value.index, file_order=order)


class _Importer:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._method = method = program.forward
        self._tensors: dict[int, Tensor] = {}
        self._buffers: dict[records.Span, Buffer] = {}
        # ExecuTorch emits no instruction for a view: it is another value at the same address.
        self._last_at: dict[records.Allocation, Tensor] = {}
        self._viewed: dict[Tensor, Tensor] = {}
        self.graph = Graph([], (), ())

        self.graph.inputs = tuple(self._end(method.values[i], is_input=True) for i in method.inputs)
        for value in method.values:
            # A mutable buffer with first contents comes before any view of it.
            place = value.allocation if isinstance(value, records.Tensor) and value.data else None
            if place and place not in self._last_at:
                self._read(value)
        meta = read_meta(program)
        names = meta.node_names if meta and len(meta.node_names) == len(method.instructions) else ()
        for number, call in enumerate(method.instructions):
            if isinstance(call, records.KernelCall):
                stem = call.name.rpartition(":")[2].strip("_")
                self._add_kernel(call, names[number] if names else f"{stem}_{number}")
            elif isinstance(call, records.DelegateCall):
                self._add_delegate(call, names[number] if names else f"delegate_{number}")
        self.graph.outputs = tuple(self._end(method.values[i]) for i in method.outputs)
        self._spread_mutability()

    def _end(self, value: records.Value, is_input: bool = False) -> Tensor | records.Scalar:
        if isinstance(value, records.Tensor):
            return self._write(value) if is_input else self._read(value)
        if not isinstance(value, records.Scalar):
            raise RefusalError("forward takes or returns something that is no tensor or number")
        return value

    def _add_kernel(self, call: records.KernelCall, name: str) -> None:
        *values, result = (self._method.values[index] for index in call.arguments)
        results = result if isinstance(result, tuple) else (result,)
        written = [value for value in results if isinstance(value, records.Tensor)]
        require(len(written) == len(results), f"{call.operator} does not return tensors")
        if call.operator in _IN_PLACE:
            args = self._read(tuple(values))
            require(
                isinstance(args[0], Tensor) and args[0].constant is None,
                f"{call.operator} changes a constant",
            )
            base = self._viewed.get(args[0])
            require(
                base is None or all(list(t.order) == sorted(t.order) for t in (base, args[0])),
                f"{call.operator} changes a view of a tensor that is not contiguous",
            )
            args[0].mutable = True
            self._tensors[written[0].index] = args[0]
            self.graph.nodes.append(Node(call.operator, args, args[:1], name))
            return
        if call.operator != RESHAPE:
            del values[-1 if values[-1] == result else -len(results) :]
        if _TAKES_SCRATCH.match(call.operator):
            count = 2 if "transpose" in call.name else 1
            values[-count:] = [None] * count
        self._add(call.operator, self._read(tuple(values)), written, name)

    def _add_delegate(self, call: records.DelegateCall, name: str) -> None:
        blob = View.dense(self._buffer(call.delegate.data), DType.uint8, [call.delegate.data.size])
        # Only the delegate's own bytes say where its inputs end.
        count = len(parse_blob(self._program.bytes_of(call.delegate.data)).inputs)
        values = [self._method.values[index] for index in call.arguments]
        tensors = [value for value in values if isinstance(value, records.Tensor)]
        require(len(tensors) == len(values), "a delegate takes something that is no tensor")
        args = (blob, *self._read(tuple(tensors[:count])))
        self._add(call.delegate.backend, args, tensors[count:], name)

    def _add(
        self, operator: str, args: tuple[Any, ...], written: list[records.Tensor], name: str
    ) -> None:
        replaced = [self._last_at.get(v.allocation) if v.allocation else None for v in written]
        outputs = tuple(map(self._write, written))
        self.graph.nodes.append(Node(operator, args, outputs, name))
        if operator == RESHAPE:
            self._viewed[outputs[0]] = args[0]
        for value, output, old in zip(written, outputs, replaced, strict=True):
            if value.allocation and old in self.graph.state and operator != RESHAPE:
                self._last_at[value.allocation] = old
                self.graph.nodes.append(Node(COPY_IN_PLACE, (old, output, False), (old,), name))

    def _write(self, value: records.Tensor) -> Tensor:
        tensor = _new_tensor(value)
        self._tensors[value.index] = tensor
        if value.allocation and value.numel:
            self._last_at[value.allocation] = tensor
        return tensor

    def _read(self, value: records.Value) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._read, value))
        if not isinstance(value, records.Tensor):
            return value
        if value.index in self._tensors:
            return self._tensors[value.index]

        tensor = _new_tensor(value)
        self._tensors[value.index] = tensor
        contents = None
        if value.data or not value.numel:
            buffer = self._buffer(value.data or records.Span(0, 0))
            contents = View.dense(buffer, value.dtype, value.shape, value.dim_order)
        if value.is_constant or not value.numel:
            tensor.constant = contents
        elif value.allocation is None:
            raise RefusalError(f"value {value.index} is read before anything writes it")
        elif base := self._last_at.get(value.allocation):
            self._viewed[tensor] = base
            self.graph.nodes.append(
                Node(RESHAPE, (base, value.shape), (tensor,), f"view_{value.index}")
            )
        else:
            tensor.mutable = True
            self._last_at[value.allocation] = tensor
            self.graph.state[tensor] = contents
        return tensor

    def _buffer(self, span: records.Span) -> Buffer:
        if span not in self._buffers:
            self._buffers[span] = Buffer("model", span.size, self._program.bytes_of(span), span)
        return self._buffers[span]

    def _spread_mutability(self) -> None:
        """A tensor and its views change together."""
        for view, base in reversed(self._viewed.items()):
            base.mutable |= view.mutable
        for view, base in self._viewed.items():
            view.mutable |= base.mutable
