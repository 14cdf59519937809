"""Calls are replaced by their functions' nodes."""

import pytest

from graphviz_core.dialects.loading import load
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import binary, function, graph_def, meta_graph, wiring
from tests.dialects.tensorflow.files.test_protos import LIBRARY

ARG = "a = _Arg(T=float32, index=0); "
X = "x = float32[2]; "


def call(name, inputs="x", results=1, more=""):
    return f'PartitionedCall([{inputs}], Tout={["float32"] * results}, f="{name}", {more})'


def unary(name, expression):
    return function(name, f"{ARG}b = {expression}; r = _Retval(b, index=0)")


def opened(text, *functions, **options):
    return load(binary(graph_def(X + text, functions)), **options)


NEGATE, ADD_ONE = unary("negate", "Neg(a)"), unary("add_one", "Add(a, 1)")


@pytest.mark.parametrize(
    ("text", "functions", "expected"),
    [
        (f"y = {call('negate')}", [NEGATE], {"y/b": "Neg x", "y": "Identity y/b"}),
        (
            'y = op("negate")(x); y.b = Abs(y)',
            [NEGATE],
            {"y/b_1": "Neg x", "y": "Identity y/b_1", "y/b": "Abs y"},
        ),
        (
            f"y = {call('outer')}",
            [unary("outer", call("negate", "a")), NEGATE],
            {"y/b/b": "Neg x", "y/b": "Identity y/b/b", "y": "Identity y/b"},
        ),
        (
            f"y = {call('two', results=2)}",
            [function("two", ARG + "b = Neg(a); unused = Abs(a); _Retval(b, index=0); _Retval(a, index=1)")],
            {"y/b": "Neg x", "y": "IdentityN y/b x"},
        ),
        (
            f"y = {call('effect', results=0)}",
            [function("effect", ARG + "say = Print(a, [])", ("say",))],
            {"y/say": "Print x", "y": "NoOp ^y/say"},
        ),
        (
            f"y = {call('negate', more='after=[x]')}",
            [NEGATE],
            {"y/start": "NoOp ^x", "y/b": "Neg x ^y/start", "y": "Identity y/b ^y/start"},
        ),
        (
            f"s = Switch(x, True); y = {call('add_one', 's[1]')}",
            [ADD_ONE],
            {
                "s/pred": "Const",
                "s": "Switch x s/pred",
                "y/a": "Identity s:1",
                "y/start": "NoOp ^y/a",
                "y/b/y": "Const ^y/start",
                "y/b": "Add y/a y/b/y",
                "y": "Identity y/b ^y/start",
            },
        ),
    ],
)
def test_inlining(text, functions, expected):
    model = opened(text, *functions)
    assert wiring(model.main) == {"x": "Placeholder", **expected}
    assert not model.functions


def test_as_saved_inlines_nothing():
    model = opened(f"y = {call('negate')}", NEGATE, as_saved=True)
    assert (model.main["y"].op, list(model.functions)) == ("PartitionedCall", ["negate"])


def test_branches_stay_functions_and_are_inlined_inside():
    text = 'y = If(True, [x], Tout=[float32], then_branch="outer", else_branch="add_one")'
    model = opened(text, unary("outer", call("negate", "a")), NEGATE, ADD_ONE, unary("spare", "Abs(a)"))
    assert model.functions.keys() == {"outer", "add_one", "spare"}
    assert model.functions["outer"].body["b/b"].op == "Neg"


def test_the_caller_gives_its_device_and_its_types():
    proto = graph_def(X + 'y = op("negate")(x, U=int8, device="/gpu:0")', [NEGATE])
    proto.library.function[0].node_def[0].attr["T"].placeholder = "U"
    inlined = load(binary(proto)).main["y/b"]
    assert (inlined.device, inlined.attrs["T"]) == ("/gpu:0", dtypes.INT8)


def test_missing_and_recursive_functions_stay_calls():
    ping, pong = unary("ping", call("pong", "a")), unary("pong", call("ping", "a"))
    model = opened(f"y = {call('ping')}; z = {call('gone')}", ping, pong)
    assert model.main["y"].op == model.main["z"].op == "PartitionedCall"
    assert {(found.node, "is recursive" in found.message) for found in model.diagnostics} == {("y", True)}


def test_a_custom_op_is_inlined_only_if_the_file_describes_its_outputs():
    assert load(LIBRARY.encode()).main["call"].op == "f"

    reader = function("reader", ARG + 'b = op("Custom")(a); _Retval(b, index=0)')
    meta = meta_graph(f"{X}y = {call('reader')}", [reader])
    meta.graph_def.library.function[0].ret["result_0"] = "b:second:0"
    meta.meta_info_def.stripped_op_list.op.add(
        name="Custom", output_arg=[{"name": "first"}, {"name": "second"}]
    )
    assert wiring(load(binary(meta)).main)["y"] == "Identity y/b:1"


def test_runaway_inlining_is_refused():
    doubling = [unary(f"f{n}", call(f"f{n + 1}", call(f"f{n + 1}", "a"))) for n in range(60)]
    with pytest.raises(FoldlensError, match=r"more than 1,000,000 nodes.*--as-saved"):
        opened(f"y = {call('f0')}", *doubling)


def test_calls_nested_deeper_than_the_stack():
    chain = [unary(f"f{n}", call(f"f{n + 1}", "a")) for n in range(1500)]
    assert len(opened(f"y = {call('f0')}", *chain).main) == 1502
