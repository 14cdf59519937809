from dataclasses import replace

import onnx.parser
import pytest

import graphviz_core as fl
from graphviz_core.explain.diff.review import Review
from graphviz_core.ir.models import Signature
from graphviz_core.ir.nodes import Ref
from graphviz_core.session import Options, Session

BASE = "(float[N, 4] x) => (float[N, 4] y) { y = Relu(x) }"


def model(text):
    return fl.load(onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> g {text}'))


def told(before, after):
    return [(each.role, each.name, each.change, each.breaks) for each in fl.diff(before, after).interface]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (BASE.replace("N", "batch"), []),
        (BASE.replace("x", "image"), [("input", "x", "renamed", True)]),
        (BASE.replace("y", "scores"), [("output", "y", "renamed", True)]),
        (
            BASE.replace("float", "double"),
            [("input", "x", "retyped", True), ("output", "y", "retyped", True)],
        ),
        (BASE.replace("4", "5"), [("input", "x", "reshaped", True), ("output", "y", "reshaped", True)]),
        (BASE.replace("N", "1"), [("input", "x", "reshaped", True), ("output", "y", "reshaped", False)]),
        (BASE.replace("4", "M"), [("input", "x", "reshaped", False), ("output", "y", "reshaped", False)]),
        (BASE.replace("x)", "x, float z)", 1), [("input", "z", "added", True)]),
        (BASE.replace("x)", "x, float z = {1.0})", 1), []),  # a weight
        (BASE.replace("y) {", "y, float[N, 4] z) { z = Neg(x)\n"), [("output", "z", "added", False)]),
    ],
)
def test_what_breaks_a_caller(after, expected):
    assert told(model(BASE), model(after)) == expected
    assert fl.diff(model(BASE), model(after)) or not expected


def test_an_output_that_is_gone_breaks():
    two = BASE.replace("y) {", "y, float[N, 4] z) { z = Neg(x)\n")
    assert told(model(two), model(BASE)) == [("output", "z", "removed", True)]


def test_a_size_that_the_user_sets_hides_no_break():
    before = Session(model(BASE), Options(dims={"N": 8})).model
    assert told(before, model(BASE.replace("N", "8"))) == [("input", "x", "reshaped", True)]


def served(**outputs):
    graph = fl.parse("x = float32[2]; a = Relu(x); b = Neg(x)")
    signature = Signature({"image": Ref("x")}, {key: Ref(name) for key, name in outputs.items()})
    return replace(graph, signatures={"serve": signature}, signature="serve")


def test_the_keys_of_a_signature_count_though_the_graph_is_the_same():
    diff = fl.diff(served(boxes="a", scores="b"), served(boxes="a", logits="b"))
    assert diff
    assert diff.to_json()["interface"] == [
        {
            "kind": "output",
            "name": "scores",
            "change": "renamed",
            "breaks": True,
            "before": {"name": "scores", "dtype": "float32", "shape": [2]},
            "after": {"name": "logits", "dtype": "float32", "shape": [2]},
        }
    ]


def test_another_signature_that_is_gone_breaks_though_the_open_one_is_the_same():
    after = replace(served(scores="a"), container="SavedModel")
    before = replace(after, signatures={**after.signatures, "other": after.signatures["serve"]})
    assert told(before, after) == [("signature", "other", "removed", True)]
    assert Review(fl.diff(before, after)).headline == "The graphs are the same. The interface breaks."


def test_keys_that_changed_places_are_both_renamed():
    diff = fl.diff(served(boxes="a", scores="b"), served(boxes="b", scores="a"))
    assert [(each.before.name, each.after.name) for each in diff.interface] == [
        ("boxes", "scores"),
        ("scores", "boxes"),
    ]


def test_a_graph_that_lost_its_signature_is_compared_by_its_tensors():
    assert told(served(boxes="a", scores="b"), fl.parse("x = float32[2]; a = Relu(x); b = Neg(x)")) == []


def test_the_ends_of_a_bare_graph_are_its_interface():
    before, after = fl.parse("x = float32[2]; y = Relu(x)"), fl.parse("image = float32[2]; y = Relu(image)")
    assert told(before, after) == [("input", "x", "renamed", True)]
    assert told(before, fl.parse("x = float32[2]; y = Relu(x); z = Neg(y)")) == [
        ("output", "z", "added", False)
    ]
