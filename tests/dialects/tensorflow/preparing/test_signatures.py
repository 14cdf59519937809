"""Choosing a signature, and telling results from savers and initializers."""

import pytest

from graphviz_core.analysis.structure.fetches import choose_fetches, default_fetches
from graphviz_core.dialects.loading import load
from graphviz_core.dialects.tensorflow.housekeeping import housekeeping_nodes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import StoredShape
from tests.dialects.tensorflow.files.builders import binary, function, graph_def, saved_model, wiring

TEXT = """
    x = float32[None]; spare = float32[None]
    a = Neg(x, _class=["loc:@b", "loc:@x"]); b = Abs(a)
    pair = IdentityN([x, x]); c = Add(pair[0], pair[1])
"""
A, B = (["x:0", "spare:0"], ["a:0"]), (["x:0"], ["b:0"])


def opened(signatures, **options):
    return load(binary(saved_model(TEXT, **signatures)), **options)


@pytest.mark.parametrize(
    ("signatures", "options", "chosen", "nodes", "fetches"),
    [
        ({"serving_default": A, "other": B}, {}, "serving_default", "x spare a", "a"),
        ({"only": B, "__saved_model_init_op": A}, {}, "only", "x a b", "b"),
        ({"serving_default": A, "other": B}, {"signature": "other"}, "other", "x a b", "b"),
        ({"one": A, "two": B}, {}, None, "x spare a b", "a b spare"),
        ({"serving_default": A}, {"as_saved": True}, None, "x spare a b pair c", "a spare b c"),
    ],
)
def test_the_choice(signatures, options, chosen, nodes, fetches):
    model = opened(signatures, **options)
    assert (model.signature, list(model.main.nodes)) == (chosen, nodes.split())
    assert default_fetches(model) == tuple(fetches.split())
    assert model.signatures.keys() == signatures.keys() - {"__saved_model_init_op"}


def test_an_open_choice_is_said():
    (found,) = opened({"one": A, "two": B}).diagnostics
    assert "--signature: one, two" in found.message


def test_colocation_with_a_dropped_node_is_dropped():
    assert opened({"one": A}).main["a"].attrs["_class"] == ("loc:@x",)


def test_a_fed_tensor_becomes_a_placeholder():
    model = opened({"one": (["a:0"], ["b:0"])})
    assert wiring(model.main) == {"a": "Placeholder", "b": "Abs a"}
    assert model.main["a"].attrs["shape"] == StoredShape((None,))
    model = opened({"one": (["pair:0", "pair:1"], ["c:0"])})
    assert wiring(model.main) == {"pair_0": "Placeholder", "pair_1": "Placeholder", "c": "Add pair_0 pair_1"}


def test_mistyped_names():
    with pytest.raises(FoldlensError, match="Did you mean 'serving_default'"):
        opened({"serving_default": A}, signature="serving-default")
    with pytest.raises(FoldlensError, match="--as-saved opens every node"):
        choose_fetches(opened({"serving_default": A}), ["b"])
    with pytest.raises(FoldlensError, match="cannot go with"):
        opened({"serving_default": A}, as_saved=True, freeze=True)


def test_savers_and_initializers_are_not_results():
    text = """
        x = float32[2]
        w = VariableV2(dtype=float32, shape=[2])
        w.Assign = Assign(w, RandomUniform([2], dtype=float32))
        w.read = Identity(w)
        y = Mul(x, w)
        step = Assign(w, y)
        train = NoOp(after=[step])
        init = NoOp(after=[w.Assign])
        ready = LogicalNot(IsVariableInitialized(w))
        save.done = Identity("path", after=[SaveV2("path", ["w"], [""], [w])])
        save.all = NoOp(after=[Assign(w, RestoreV2("path", ["w"], [""], dtypes=[float32]))])
        wrapped = PartitionedCall([], Tout=[], f="saver")
    """
    saver = function("saver", 's = SaveV2("path", ["w"], [""], [1.0])', ("s",))
    model = load(binary(graph_def(text, [saver])), as_saved=True)
    assert default_fetches(model) == ("train",)
    assert model.main.nodes.keys() - housekeeping_nodes(model) == {"x", "w", "y", "step", "train"}


def test_a_graph_of_nothing_else_keeps_its_sinks():
    model = load(b"w = VariableV2(dtype=float32, shape=[]); init = Assign(w, 1)")
    assert (default_fetches(model), housekeeping_nodes(model)) == (("init",), frozenset())
