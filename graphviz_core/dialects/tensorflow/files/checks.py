"""What is wrong with the nodes of a file, each taken by itself. The graph still opens."""

import re
from collections.abc import Iterator

from graphviz_core.dialects.tensorflow.files.protos.attributes import placeholder_name
from graphviz_core.dialects.tensorflow.files.protos.nodes import StoredNode
from graphviz_core.dialects.tensorflow.files.protos.tensors import check_tensor
from graphviz_core.dialects.tensorflow.opset import constant_value
from graphviz_core.ir.calls import call_order, users
from graphviz_core.ir.errors import Diagnostic, FoldlensError, Severity
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, OpaqueAttr
from graphviz_core.ops.conformance import NO_VALUE, Binding
from graphviz_core.ops.opset import OpSet

LEGAL_NAME = re.compile(r"[A-Za-z0-9._][A-Za-z0-9_./>-]*")

Problem = tuple[Severity, str]


def check_model(model: Model) -> Iterator[Diagnostic]:
    """A problem inside a function is reported on the first node of the main graph that leads to it."""
    opset = model.opset
    yield from _check_graph(model.main, opset)
    user_of = users(model.main, model.functions)
    recursive = call_order(model.functions)[1] if user_of else set()
    for name, user in user_of.items():
        if name in recursive:
            yield Diagnostic("warning", user, f"The function {name!r} is recursive, so it is not inlined")
        for found in _check_graph(model.functions[name].body, opset):
            yield Diagnostic(
                found.severity, user, f"In the function {name!r}, at {found.node!r}: {found.message}"
            )


def _check_graph(graph: Graph, opset: OpSet) -> Iterator[Diagnostic]:
    problems: dict[Binding | None, list[Problem]] = {}  # nodes that are alike share their binding
    for node in graph:
        if not LEGAL_NAME.fullmatch(node.name):
            message = "TensorFlow rejects this name: it allows only ASCII letters, digits and . _ / - >"
            yield Diagnostic("warning", node.name, message)
        if isinstance(node.source, StoredNode) and (taken := node.source.duplicate_of) is not None:
            yield Diagnostic("error", node.name, f"The file names it {taken!r}, as it does an earlier node")
        if (key := opset.binding(node)) not in problems:
            problems[key] = [*_check_attrs(node, opset), *_check_value(node)]
        for severity, message in problems[key]:
            yield Diagnostic(severity, node.name, message)


def _check_attrs(node: Node, opset: OpSet) -> Iterator[Problem]:
    binding = opset.binding(node)
    faults = binding.faults if binding else ()
    if missing := [fault.attr for fault in faults if fault.attr and fault.attr not in node.attrs]:
        yield "warning", f"TensorFlow needs attributes that it lacks: {', '.join(missing)}"
    for fault in faults:
        value = node.attrs.get(fault.attr or "")
        is_generic = isinstance(value, OpaqueAttr) and placeholder_name(value)
        if value is not None and not is_generic and (fault.fatal or value != NO_VALUE):
            yield "error" if fault.fatal else "warning", fault.message


def _check_value(node: Node) -> Iterator[Problem]:
    if (value := constant_value(node)) is not None:
        try:
            check_tensor(value)
        except FoldlensError as error:
            yield "error", f"Its value is malformed: {error}"
