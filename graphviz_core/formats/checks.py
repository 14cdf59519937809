"""What is wrong with the nodes of a file, each taken by itself. The graph still opens."""

import re
from collections.abc import Iterator

from graphviz_core.formats.attr_protos import placeholder_name
from graphviz_core.formats.attributes import has_kind
from graphviz_core.formats.calls import call_order, users
from graphviz_core.formats.node_protos import StoredNode
from graphviz_core.formats.tensor_protos import check_tensor
from graphviz_core.ir.errors import Diagnostic, FoldlensError, Severity
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, OpaqueAttr
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.signatures import signature_of

LEGAL_NAME = re.compile(r"[A-Za-z0-9._][A-Za-z0-9_./>-]*")

Problem = tuple[Severity, str]


def check_model(model: Model) -> Iterator[Diagnostic]:
    """A problem inside a function is reported on the first node of the main graph that leads to it."""
    yield from _check_graph(model.main)
    user_of = users(model.main, model.functions)
    recursive = call_order(model.functions)[1] if user_of else set()
    for name, user in user_of.items():
        if name in recursive:
            yield Diagnostic("warning", user, f"The function {name!r} is recursive, so it is not inlined")
        for found in _check_graph(model.functions[name].body):
            yield Diagnostic(
                found.severity, user, f"In the function {name!r}, at {found.node!r}: {found.message}"
            )


def _check_graph(graph: Graph) -> Iterator[Diagnostic]:
    problems: dict[tuple[str, int], list[Problem]] = {}  # nodes that are alike share their attributes
    for node in graph:
        if not LEGAL_NAME.fullmatch(node.name):
            message = "TensorFlow rejects this name: it allows only ASCII letters, digits and . _ / - >"
            yield Diagnostic("warning", node.name, message)
        if isinstance(node.source, StoredNode) and (taken := node.source.duplicate_of) is not None:
            yield Diagnostic("error", node.name, f"The file names it {taken!r}, as it does an earlier node")
        if (key := (node.op, id(node.attrs))) not in problems:
            problems[key] = [*_check_attrs(node), *_check_value(node)]
        for severity, message in problems[key]:
            yield Diagnostic(severity, node.name, message)


def _check_attrs(node: Node) -> Iterator[Problem]:
    kinds = signature.attr_kinds if (signature := signature_of(node.op)) else {}
    if missing := [name for name in kinds if name not in node.attrs]:
        yield "warning", f"TensorFlow needs attributes that it lacks: {', '.join(missing)}"
    for name in sorted(kinds.keys() - missing):
        value = node.attrs[name]
        is_generic = isinstance(value, OpaqueAttr) and placeholder_name(value)
        is_empty_list = kinds[name].startswith("list(") and value == OpaqueAttr(b"")
        if not (has_kind(value, kinds[name]) or is_generic or is_empty_list):
            yield "error", f"Its attribute {name!r} is malformed: it should be of the kind {kinds[name]}"


def _check_value(node: Node) -> Iterator[Problem]:
    value, dtype = node.attrs.get("value"), node.attrs.get("dtype")
    if node.op == "Const" and isinstance(value, Tensor):
        try:
            check_tensor(value)
        except FoldlensError as error:
            yield "error", f"Its value is malformed: {error}"
        else:
            if has_kind(dtype, "type") and dtype is not value.dtype:
                yield "error", f"It is declared as {dtype}, but its value is {value.dtype}"
