"""Arithmetic on sizes gives formulas, and comparisons of sizes are decided where they can be."""

import pytest

from graphviz_core.analysis.shapes.inference import Solver
from graphviz_core.analysis.shapes.knowledge import EVERYTHING
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.ir.dtypes import INT32
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.polynomials import Expr, Symbol
from tests.dialects.tensorflow.ops.table import SUBJECT, case

N = Expr.of(Symbol("n"))


def result_of(op, *inputs, **attrs):
    facts = [Fact.holding(INT32, elements) for elements in inputs]
    node = case(op, *[0] * len(inputs), **attrs).model().main[SUBJECT]
    (fact,), diagnostics = Solver(PLAIN_OPS, Graph({}), EVERYTHING).infer_node(node, facts)
    assert diagnostics == []
    known = fact.array if fact.value else fact.elements
    return None if known is None else known.tolist()


@pytest.mark.parametrize(
    ("op", "inputs", "expected"),
    [
        ("AddV2", ([N, 3, GAP], 1), [N + 1, 4, GAP]),
        ("Mul", ([N, 3], [N, 2]), [N * N, 6]),
        ("Neg", (N,), -N),
        ("FloorDiv", (4 * N + 1, 2), 2 * N),
        ("FloorMod", (4 * N + 1, 2), 1),
        ("FloorDiv", (N, 0), None),
        ("Div", (2 * N + 1, 2), N),
        ("Div", (2 * N - 1, 2), None),  # -1 / 2 is 0, not n - 1
        ("Maximum", ([N + 1, GAP], 1), [N + 1, GAP]),
        ("Minimum", (N, N + 1), N),
        ("Pow", (N, 2), N * N),
        ("Prod", ([N, 2, 3], 0), 6 * N),
        ("Sum", ([[N, 1], [N, 2]], 0), [2 * N, 3]),
        ("Max", ([N, GAP], 0), None),
        ("Cumsum", ([N, 2], 0), [N, N + 2]),
        ("GreaterEqual", ([N, -1], 0), [True, False]),
        ("Greater", (N, 0), None),
        ("Equal", (N, [N, N + 1]), [True, False]),
        ("NotEqual", (N, 3), None),
    ],
)
def test_symbolic_result(op, inputs, expected):
    assert result_of(op, *inputs) == expected


def test_cast_keeps_a_formula_only_among_integers():
    assert result_of("Cast", [N, 2], DstT="int64") == [N, 2]
    assert result_of("Cast", [N, 2], DstT="float32") is None
