"""Inference goes through a nested loop's body a few times, and not twice for each loop around it."""

import pytest

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.traversal import Walk
from graphviz_core.dialects.loading import parse
from graphviz_core.ir.nodes import Ref

DEPTH = 20


def whiles(innermost, passed):
    arguments = "i: int32, c: int32, v: float32"
    lines = [f"def test({arguments}):\n    return Less(i, 3)"]
    for depth in range(DEPTH):
        inner = f"While([0, {passed}, v], cond=test, body=body{depth - 1})[2]" if depth else innermost
        lines.append(f"def body{depth}({arguments}):\n    return AddV2(i, 1), c, {inner}")
    return "\n".join(
        [*lines, f"x = float32[4, 5]; y = Neg(While([0, 1, x], cond=test, body=body{depth})[2])"]
    )


def loops(innermost, passed):
    lines = ['dialect("onnx")']
    for depth in range(DEPTH):
        inner = f"Loop(3, True, {passed}, v, body=body{depth - 1}, outputs=2)[1]" if depth else innermost
        lines.append(f"def body{depth}(i: int64[()], go: bool[()], c: int64[()], v: float32):")
        lines.append(f"    return go, Add(c, 1), {inner}")
    return "\n".join(
        [*lines, f"x = float32[4, 5]; y = Neg(Loop(3, True, 0, x, body=body{depth}, outputs=2)[1])"]
    )


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        pytest.param(whiles("Neg(v)", "c"), 4, id="While"),
        pytest.param(whiles("Neg(v)", "AddV2(c, i)"), 4, id="While that reads the counters"),
        pytest.param(whiles("ConcatV2(v, v, 0)", "c"), None, id="While that grows"),
        pytest.param(loops("Neg(v)", "0"), 4, id="Loop"),
        pytest.param(loops("Neg(v)", "c"), 4, id="Loop that reads the counters"),
        pytest.param(loops("Concat(v, v, axis=0)", "0"), None, id="Loop that grows"),
    ],
)
def test_the_walks_grow_with_the_depth(text, rows, monkeypatch):
    walks, run = [], Walk.run
    monkeypatch.setattr(Walk, "run", lambda walk: (walks.append(walk), run(walk)))
    first, second = infer(parse(text)).fact(Ref("y")).dims
    assert (first if isinstance(first, int) else None, second) == (rows, 5)
    assert DEPTH < len(walks) <= 8 * DEPTH
