"""The scope of each node. ONNX has none, so they come from what exporters leave in names and metadata."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

from onnx import NodeProto

from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet

Scope: TypeAlias = tuple[str, ...]

# PyTorch's dynamo exporter lists the modules around a node, and last the operation that it came from.
MODULE_LISTS = {
    "pkg.torch.onnx.name_scopes": re.compile(r"'([^']*)'"),  # ['', 'net', 'net.fc', 'linear']
    "namespace": re.compile(r"(?:^|/)([^/:]*): "),  # : Model/net: Net/net.fc: Linear/linear: aten.linear
}
FUSED_BY = "pkg.onnxscript.rewriter.rule_name"
PARAMETER = re.compile(r"(\w[\w.]*)\.(?:weight|bias|running_mean|running_var)")
OUTERMOST = ("", "_empty_nn_module_stack_from_metadata_hook")  # the second is for a node in no module


def find_paths(nodes: Sequence[Node], opset: OpSet) -> dict[str, str]:
    """`nodes` are in run order."""
    stated = {node.name: scope for node in nodes if (scope := _stated_scope(node, opset)) is not None}
    stated |= _later_calls(nodes, stated, opset)
    if not any(stated.values()):
        stated |= _scopes_of_weights(nodes, opset)
    scopes = _with_inferred(nodes, stated, opset) if any(stated.values()) else {}
    return {node.name: "/".join([*scopes.get(node.name, ()), _own_name(node)]) for node in nodes}


def _own_name(node: Node) -> str:
    """An input or an output of a graph goes by its value."""
    declared = stored(node).declared
    return _parts(declared.name if declared else node.name)[-1]


def _stated_scope(node: Node, opset: OpSet) -> Scope | None:
    """A fused node often has a new name, but gives the value of the last node that it replaced."""
    traits, record = opset.traits(node), stored(node)
    if traits.implicit:
        return () if traits.input or traits.result else None
    metadata = _metadata(node)
    for key, text in metadata.items():
        if key in MODULE_LISTS and (scope := _module_scope(key, text)) is not None:
            is_fused = metadata.get(FUSED_BY, "").startswith("FuseBatchNorm")
            return _module_of_its_weight(node, scope) if is_fused else scope
    name = next((name for name in (node.name, *record.outputs[:1]) if "/" in name), None)
    return None if name is None else _parts(name)[:-1]


def _metadata(node: Node) -> dict[str, str]:
    proto = stored(node).proto
    return {entry.key: entry.value for entry in proto.metadata_props} if isinstance(proto, NodeProto) else {}


def _module_of_its_weight(node: Node, stated: Scope) -> Scope:
    """A convolution that took in a batch norm states that one's module, but keeps its own weight's name."""
    found = next(filter(None, (PARAMETER.fullmatch(ref.node) for ref in node.inputs[1:2])), None)
    outer = "".join(f"{name}." for name in stated[:-1])
    return (*stated[:-1], found[1].removeprefix(outer)) if found and found[1].startswith(outer) else stated


def _later_calls(nodes: Sequence[Node], stated: dict[str, Scope], opset: OpSet) -> dict[str, Scope]:
    """A block may call its one `relu` several times. They are numbered as the older exporter does it."""
    members = defaultdict(list)
    for node in nodes:
        for depth in range(len(scope := stated.get(node.name, ()))):
            members[scope[: depth + 1]].append(node)
    return {
        node.name: (*scope[:-1], f"{scope[-1]}_{number}")
        for scope, calls in members.items()
        if all(stated[call.name] == scope and opset.traits(call).family == "activation" for call in calls)
        and len({call.op for call in calls}) == 1
        for number, node in enumerate(calls)
        if number and not MODULE_LISTS.keys().isdisjoint(_metadata(node))
    }


def _scopes_of_weights(nodes: Sequence[Node], opset: OpSet) -> dict[str, Scope]:
    """PyTorch names a weight after its module, even where it names no node.

    It writes the nodes as they ran, so one with no such weight lies in the module around its neighbours.
    """
    weights = {node.name: PARAMETER.fullmatch(_own_name(node)) for node in nodes if not node.inputs}
    working = [node for node in nodes if node.inputs and not opset.traits(node).implicit]
    named = [
        (index, _modules(found[1]))
        for index, node in enumerate(working)
        if (found := next(filter(None, (weights.get(ref.node) for ref in node.inputs)), None))
    ]
    scopes = {working[index].name: scope for index, scope in named}
    for (start, before), (stop, after) in pairwise([*named, (len(working), ())]):
        chain = working[start].name  # what follows it directly, as an activation does, stays beside it
        for node in working[start + 1 : stop]:
            follows = node.inputs[0].node == chain and all(ref.node in weights for ref in node.inputs[1:])
            chain = node.name if follows else ""
            scopes[node.name] = max(_common([before, after]), before[:-1] if follows else (), key=len)
    return scopes if len({scope for _, scope in named}) > 1 else {}


def _modules(path: str) -> Scope:
    """`net.0.fc` lies in `net`, `net.0` and `fc`."""
    names: list[str] = []
    for name in path.split("."):
        names.append(f"{names[-1]}.{name}" if names and name.isdecimal() else name)
    return tuple(names)


def _parts(name: str) -> Scope:
    """A converter that merges nodes joins their names with semicolons."""
    return tuple(filter(None, name.partition(";")[0].split("/"))) or (name.replace("/", "_"),)


@lru_cache(maxsize=64)  # the nodes of one operation follow each other
def _module_scope(key: str, text: str) -> Scope | None:
    """Each module is named in full, so `net.layers.0` inside `net` becomes `layers.0`."""
    listed = MODULE_LISTS[key].findall(text)
    modules = ["", *(name for name in listed[:-1] if name not in OUTERMOST)]
    own = (inner.removeprefix(f"{outer}.").replace("/", "_") for outer, inner in pairwise(modules))
    return tuple(own) if listed else None


def _with_inferred(nodes: Sequence[Node], stated: dict[str, Scope], opset: OpSet) -> dict[str, Scope]:
    """A weight is where it is first read. Any other node is in the innermost scope around its neighbours."""
    above: dict[str, Scope] = {}  # nothing for a weight, or for what is computed from weights alone
    for node in nodes:
        sources = [above[ref.node] for ref in node.inputs if ref.node in above]
        if sources or opset.traits(node).input:
            above[node.name] = stated[node.name] if node.name in stated else _common(sources)
    scopes: dict[str, Scope] = {}
    readers: dict[str, list[tuple[int, Scope]]] = {node.name: [] for node in nodes}
    for position, node in reversed(list(enumerate(nodes))):
        below = readers[node.name] or [(position, ())]
        if node.name in stated:
            scope = stated[node.name]
        elif node.name in above:
            scope = _common([above[node.name], *(scope for _, scope in below)])
        else:
            position, scope = min(below)
        scopes[node.name] = scope
        for ref in node.inputs:
            readers.get(ref.node, []).append((position, scope))
    return scopes


def _common(scopes: Iterable[Scope]) -> Scope:
    return tuple(os.path.commonprefix(list(scopes)))  # noqa: RUF071 (these are not paths of files)
