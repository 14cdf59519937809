"""Graphs with branches, loops and sequences: the shapes of their outputs, and their values by NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tests.dialects.onnx.files.models import model

X = np.arange(12, dtype=np.float32).reshape(4, 3) - 5  # what is fed for x, whose declared shape is [n, 3]
CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 last = {-1}, bool yes = {1},
    int64[1] first_axis = {0}, int64[2] lengths = {1, 2}, float ten = {10}>"""
ROWS = "dims = Shape(x)  n = Gather(dims, zero)"


@dataclass(frozen=True)
class Case:
    nodes: str
    shapes: dict[str, str]  # by output; a question mark is a size that depends on data
    values: Callable[[], list]

    @property
    def proto(self):
        proto = model(f"g (float[n, 3] x) => () {CONSTANTS} {{ {self.nodes} }}")
        for name in self.shapes:
            proto.graph.output.add(name=name)
        return proto


def loop(head, states, results, nodes, condition="Identity(c)"):
    return (
        f"{head} <body = b (int64 i, bool c, {states}) => (bool d, {results}) {{ {nodes}  d = {condition} }}>"
    )


CASES = {
    "a loop stacks one row for each iteration": Case(
        ROWS
        + loop(' y, z = Loop(n, "", ten)', "float v", "float w, float[3] s", "w = Neg(v)  s = Gather(x, i)"),
        {"y": "", "z": "n,3"},
        lambda: [np.float32(10), X],
    ),
    "a state that grows by the same in each iteration": Case(
        ROWS + loop(" y = Loop(n, yes, x)", "float[?, 3] v", "float[?, 3] w", "w = Concat <axis = 0> (v, x)"),
        {"y": "n*n+n,3"},
        lambda: [np.tile(X, (5, 1))],
    ),
    "a state that doubles has no formula": Case(
        loop("y = Loop(two, yes, x)", "float[?, 3] v", "float[?, 3] w", "w = Concat <axis = 0> (v, v)"),
        {"y": "?,3"},
        lambda: [np.tile(X, (4, 1))],
    ),
    "a loop that may stop early": Case(
        ROWS
        + loop(
            " y, z = Loop(n, yes, ten)",
            "float v",
            "float w, int64 s",
            "w = Neg(v)  s = Neg(i)",
            "Less(i, one)",
        ),
        {"y": "", "z": "?"},
        lambda: [np.float32(10), np.array([0, -1])],
    ),
    "a loop with no limit": Case(
        loop('y = Loop("", yes, ten)', "float v", "float w", "w = Add(v, v)", "Less(i, two)"),
        {"y": ""},
        lambda: [np.float32(80)],
    ),
    "a loop with no iteration": Case(
        loop(
            'y, z = Loop(zero, "", x)',
            "float[?, ?] v",
            "float[?, ?] w, float s",
            "w = Transpose(v)  s = Neg(ten)",
        ),
        {"y": "n,3", "z": "0"},
        lambda: [X, np.empty(0, np.float32)],
    ),
    "a loop fills a sequence": Case(
        f"{ROWS}  e = SequenceEmpty()"
        + loop(
            ' q = Loop(n, "", e)',
            "seq(float) v",
            "seq(float) w",
            "r = Gather(x, i)  w = SequenceInsert(v, r)",
        )
        + " y = ConcatFromSequence <axis = 1, new_axis = 1> (q)  z = ConcatFromSequence <axis = 0> (q)",
        {"y": "3,n", "z": "3*n"},
        lambda: [X.T, X.ravel()],
    ),
    "the elements that a loop makes may differ in size": Case(
        "e = SequenceEmpty <dtype = 7> ()"
        + loop(
            ' q = Loop(two, "", e)',
            "seq(int64[?]) v",
            "seq(int64[?]) w",
            "r = Range(last, i, one)  w = SequenceInsert(v, r)",
        )
        + " y = ConcatFromSequence <axis = 0> (q)  z = SequenceAt(q, zero)",
        {"y": "?", "z": "?"},
        lambda: [np.array([-1, -1, 0]), np.array([-1])],
    ),
    "a scan goes backwards along one axis, and stacks along another": Case(
        """start = ReduceMax <keepdims = 0> (x, first_axis)  t = Transpose(x)
        y, z = Scan(start, t) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [-1], scan_output_directions = [1],
            body = b (float[3] v, float[3] row) => (float[3] w, float[3] s) {
                w = Add(v, row)  s = Mul(w, ten) }>""",
        {"y": "3", "z": "3,n"},
        lambda: [X[-1] + X.sum(0), 10 * (X[-1] + np.cumsum(X[::-1], 0))[::-1].T],
    ),
    "branches agree on one size": Case(
        """m = ReduceMax <keepdims = 0> (x)  p = Less(m, ten)
        y = If(p) <then_branch = a () => (float[?, ?] r) { r = Concat <axis = 1> (x, x) },
            else_branch = b () => (float[?, ?] r) { r = Neg(x) }>""",
        {"y": "n,?"},
        lambda: [np.tile(X, 2)],
    ),
    "a branch that may not run teaches nothing": Case(
        """m = ReduceMax <keepdims = 0> (x)  p = Greater(m, ten)  z = Neg(x)
        y = If(p) <then_branch = a () => (float[?, ?] r) { t = Transpose(x)  r = Concat <axis = 0> (t, x) },
            else_branch = b () => (float[?, ?] r) { r = Neg(x) }>""",
        {"y": "?,3", "z": "n,3"},
        lambda: [-X, -X],
    ),
    "parts of a listed split keep their own sizes": Case(
        "q = SplitToSequence <axis = 1> (x, lengths)  y = SequenceAt(q, zero)  z = SequenceAt(q, last)",
        {"y": "n,1", "z": "n,2"},
        lambda: [X[:, :1], X[:, 1:]],
    ),
    "the last part of a split may be shorter": Case(
        "q = SplitToSequence <axis = -1> (x, two)  y = SequenceAt(q, one)",
        {"y": "n,1"},
        lambda: [X[:, 2:]],
    ),
    "a length is a size": Case(
        """q = SplitToSequence <keepdims = 0> (x)  r = SequenceErase(q, zero)  k = SequenceLength(r)
        y = Range(zero, k, one)  z = SequenceAt(r, zero)""",
        {"y": "max(0,n-1)", "z": "3"},
        lambda: [np.arange(3), X[1]],
    ),
    "an insertion moves the later elements": Case(
        """t = Concat <axis = 0> (x, x)  q = SequenceConstruct(x, x)  r = SequenceInsert(q, t, last)
        y = SequenceAt(r, one)  z = ConcatFromSequence <axis = 0> (r)""",
        {"y": "2*n,3", "z": "4*n,3"},
        lambda: [np.tile(X, (2, 1)), np.tile(X, (4, 1))],
    ),
    "a map over a sequence and a tensor": Case(
        """q = SplitToSequence(x)
        r = SequenceMap(q, ten) <body = b (float[1, 3] e, float k) => (float[3, 1] f) {
            m = Mul(e, k)  f = Transpose(m) }>
        y = ConcatFromSequence <axis = 1> (r)""",
        {"y": "3,n"},
        lambda: [10 * X.T],
    ),
    "an optional gives back what it holds": Case(
        """o = Optional(x)  y = OptionalGetElement(o)  z = OptionalHasElement(o)
        none = Optional <type = float[2]> ()  w = OptionalHasElement(none)""",
        {"y": "n,3", "z": "", "w": ""},
        lambda: [X, np.True_, np.False_],
    ),
}
