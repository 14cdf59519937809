"""Graphs of any size in extreme forms. Each repeats one block, which has something to fold."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import graphviz_core as fl
from benchmarks.plan import GraphFile
from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.loading import parse
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref

BLOCK = parse("""
x = float32[8, 16]
two = Const(2.0)
four = Square(two)
scaled = Mul(x, four)
sizes = Shape(scaled)
same = Reshape(scaled, sizes)
y = Relu(same)
""").main
LINK = parse("""
x = float32[8, 16]
ok = bool[()]
check = Assert(ok, [x])
y = Identity(x, after=[check])
""").main


def deep(nodes: int, scope: str) -> Iterator[Node]:
    """One chain."""
    yield BLOCK["x"]
    last = "x"
    for index in range(nodes // (len(BLOCK) - 1)):
        yield from _block(f"{scope}_{index}", x=last)
        last = f"{scope}_{index}/y"


def wide(nodes: int, scope: str) -> Iterator[Node]:
    """Blocks that share nothing, each with an input and a result."""
    for index in range(nodes // len(BLOCK)):
        yield from _block(f"{scope}_{index}")


def fan_out(nodes: int, scope: str) -> Iterator[Node]:
    """Every block reads the same input and the same constant, and one node adds them all up."""
    yield from (BLOCK["x"], BLOCK["two"])
    scopes = [f"{scope}_{index}" for index in range(nodes // (len(BLOCK) - 2))]
    for name in scopes:
        yield from _block(name, x="x", two="two")
    results = tuple(Ref(f"{name}/y") for name in scopes)
    yield Node("sum", "AddN", results, attrs={"T": BLOCK["y"].attrs["T"], "N": len(results)})


def guarded(nodes: int, scope: str) -> Iterator[Node]:
    """One chain, in which each Identity waits for an Assert."""
    yield from (LINK["x"], LINK["ok"])
    last = "x"
    for index in range(nodes // 2 - 1):
        yield from _block(f"{scope}_{index}", LINK, x=last, ok="ok")
        last = f"{scope}_{index}/y"


def nested(nodes: int, scope: str) -> Iterator[Node]:
    """One chain, with each block in the scope of the one before it. Its names grow with its length."""
    yield BLOCK["x"]
    last = "x"
    for depth in range(1, nodes // (len(BLOCK) - 1) + 1):
        path = "/".join(f"{scope}_{level}" for level in range(depth))
        yield from _block(path, x=last)
        last = f"{path}/y"


FORMS: dict[str, Callable[[int, str], Iterator[Node]]] = {
    "deep": deep,
    "wide": wide,
    "fan-out": fan_out,
    "guarded": guarded,
    "nested": nested,
}


def generate(form: str, nodes: int, folder: Path, scope: str = "block") -> GraphFile:
    """A file with about so many nodes."""
    graph = Graph.of(FORMS[form](nodes, scope))
    path = folder / f"{form}_{nodes}_{scope}.pb"
    fl.save(Model(graph, dialect=dialect_named()), path)
    return GraphFile(form, path, len(graph))


def nested_loops(depth: int, folder: Path) -> GraphFile:
    """Each While runs the next in its body."""
    lines = ["def test(i: int32, v: float32):", "    return Less(i, 3)"]
    lines += ["def body0(i: int32, v: float32):", "    return AddV2(i, 1), Mul(Neg(v), 1.0)"]
    for level in range(1, depth):
        lines += [
            f"def body{level}(i: int32, v: float32):",
            f"    inner = While([0, v], cond=test, body=body{level - 1})",
            "    return AddV2(i, 1), Mul(inner[1], 1.0)",
        ]
    lines += ["x = float32[4]", f"w = While([0, x], cond=test, body=body{depth - 1})", "y = Identity(w[1])"]
    model = parse("\n".join(lines))
    fl.save(model, path := folder / f"loops_{depth}.pb")
    return GraphFile(
        "loops", path, len(model.main) + sum(len(each.body) for each in model.functions.values())
    )


def _block(scope: str, block: Graph = BLOCK, **outside: str) -> Iterator[Node]:
    """`outside` names the nodes to read in place of some of its own."""
    names = {name: f"{scope}/{name}" for name in block.nodes} | outside
    for node in block:
        if node.name not in outside:
            yield replace(
                node,
                name=names[node.name],
                inputs=tuple(Ref(names[ref.node]) for ref in node.inputs),
                control_inputs=tuple(names[name] for name in node.control_inputs),
            )
