"""Reading the step statistics of a RunMetadata, in binary or as text. That takes no TensorFlow."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from graphviz_core.analysis.costs.timings import Site
from graphviz_core.dialects.running.kernels import Kernel, Run
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.preparing.inlining import CALLS
from graphviz_core.files.text import decoded, is_text
from graphviz_core.ir.calls import functions_of
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node

NO_PROFILE = "it is not a RunMetadata of TensorFlow, or it is cut off"
# TensorFlow lowers `while` to `while/merge/_3` and the like, and its body's `x` to `while/body/_5/x`.
LOWERED = re.compile(r"(body|cond|then|else|branch(\d+))/_\d+/(.*)")
ATTRS = {"then": "then_branch", "else": "else_branch"}
WRAPPERS = re.compile(r"(?:(?:Stateful)?PartitionedCall(?:_\d+)?/)*")
FED = re.compile(r"_arg_(.*)_0_\d+")
BOOKKEEPING = re.compile(r"_SOURCE$|_retval_|Func/|.*_RetVal$")  # what the executor adds to any graph


def read_profile(data: bytes, model: Model) -> Run:
    steps = list(_steps(_parsed(data).step_stats.dev_stats))
    return list(_Reader(model, steps).kernels())


def _parsed(data: bytes) -> Proto:
    metadata = message_class("RunMetadata")
    try:
        if is_text(data):
            return text_format.Merge(decoded(data), metadata(), allow_unknown_field=True)
        return metadata.FromString(data)
    except (DecodeError, text_format.ParseError, ValueError, TypeError, RecursionError):
        raise FoldlensError(NO_PROFILE) from None


def _steps(devices: Sequence[Proto]) -> Iterator[tuple[str, Proto]]:
    """A GPU's kernels are timed in its `stream:all`, as `node:Op`. The device itself only launches them."""
    streamed = [step for each in devices if each.device.endswith("/stream:all") for step in each.node_stats]
    on_gpu = [(step.node_name.partition(":")[0], step) for step in streamed]
    yield from on_gpu
    launched = {name for name, _ in on_gpu}
    for device in devices:
        if not re.search("/stream:|/memcpy|^/host:", device.device):
            yield from (
                (step.node_name, step) for step in device.node_stats if step.node_name not in launched
            )


def _span(step: Proto) -> tuple[int, int]:
    """In nanoseconds, which old versions do not record."""
    start = step.all_start_nanos or 1000 * step.all_start_micros
    return start, start + max(step.all_end_rel_nanos or 1000 * step.all_end_rel_micros, 0)


def _op_of(step: Proto) -> str:
    found = re.search(r" = (\w+)\(", step.timeline_label)
    return found[1] if found else ""


def _shape_of(step: Proto) -> tuple[int, ...] | None:
    tensors = [output.tensor_description for output in step.output if not output.slot]
    return (
        tuple(dim.size for dim in tensors[0].shape.dim) if tensors and tensors[0].HasField("shape") else None
    )


class _Reader:
    def __init__(self, model: Model, steps: Iterable[tuple[str, Proto]]) -> None:
        self._model = model
        self._steps = sorted(steps, key=lambda pair: (_span(pair[1])[0], -_span(pair[1])[1]))
        self._find = cache(self._site_in)
        # A profile of a function lacks the calls that a SavedModel wraps it in.
        wrappers = {found[0] for name in model.main.nodes if (found := WRAPPERS.match(name))}
        names = {name for name, _ in self._steps}
        self._scope = max(
            sorted({"", *wrappers}), key=lambda scope: sum(scope + name in model.main for name in names)
        )

    def kernels(self) -> Iterator[Kernel]:
        """A call is timed as a whole, and so are the nodes of its function, under their own names."""
        calls: list[tuple[str, Site | None, int]] = []  # those under way: the name, the site and the end
        spans = [_span(step) for _, step in self._steps]
        for index, (name, step) in enumerate(self._steps):
            (start, end), op = spans[index], _op_of(step)
            calls = [call for call in calls if call[2] > start]
            if BOOKKEEPING.match(name) or (op == "_Arg" and not FED.match(name)):
                continue
            if fed := FED.fullmatch(name):
                name, op = fed[1], ""
            site = self._site(name, calls)
            node = self._node_at(site) if site else None
            is_call = (
                op in CALLS or op in self._model.functions or (node and self._bodies(node) and op == node.op)
            )
            if is_call and index + 1 < len(spans) and spans[index + 1][0] < end and not op.endswith("While"):
                calls.append((site[-1] if site else name, site, end))
            elif site or not fed:
                is_part = bool(node and self._bodies(node))
                op = op or (node.op if node else "unknown ops")
                yield Kernel(name, op, (end - start) / 1e9, site, is_part, first_output=_shape_of(step))

    def _site(self, name: str, calls: Sequence[tuple[str, Site | None, int]]) -> Site | None:
        main = self._model.main
        for caller, site, _ in reversed(calls):
            if site and (node := self._node_at(site)) and (bodies := self._bodies(node)):
                found = [
                    (*site, body, *inner) for body in bodies if (inner := self._find(self._body(body), name))
                ]
                return found[0] if len(found) == 1 else site  # two branches may have a name in common
            if inlined := self._find(main, f"{caller}/{name}"):
                return inlined
        return self._find(main, self._scope + name) or self._find(main, name)

    def _site_in(self, graph: Graph, name: str) -> Site | None:
        if name in graph:
            return (name,)
        for cut in (slash.start() for slash in re.finditer("/", name)):
            if (node := graph.get(name[:cut])) and self._bodies(node):
                rest = name[cut + 1 :]
                lowered = LOWERED.fullmatch(rest)
                body = _lowered_function(node, lowered) if lowered else self._bodies(node)[0]
                has_body = body in self._model.functions and (lowered or node.op in CALLS)
                inner = self._find(self._body(body), lowered[3] if lowered else rest) if has_body else None
                return (node.name, body, *inner) if inner else (node.name,)
        return None

    def _node_at(self, site: Site) -> Node:
        return (self._body(site[-2]) if len(site) > 1 else self._model.main)[site[-1]]

    def _body(self, function: str) -> Graph:
        return self._model.functions[function].body

    def _bodies(self, node: Node) -> list[str]:
        return functions_of(node, self._model.functions)


def _lowered_function(node: Node, lowered: re.Match[str]) -> str:
    branches, index = node.attrs.get("branches", ()), int(lowered[2][:9]) if lowered[2] else None
    is_case = index is not None and index < len(branches)
    target = branches[index] if is_case else node.attrs.get(ATTRS.get(lowered[1], lowered[1]))
    return target.name if isinstance(target, FunctionRef) else ""
