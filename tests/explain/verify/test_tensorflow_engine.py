"""What is particular to running in real TensorFlow."""

from dataclasses import replace

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.dialects.running.program import Program
from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.explain.against_grappler import compare_with_tensorflow
from graphviz_core.explain.verify import verify_diff, verify_history
from graphviz_core.explain.verify.interpreter import Interpreter
from graphviz_core.explain.verify.programs import results_of, runnable
from tests.dialects.tensorflow.files.builders import function

pytestmark = pytest.mark.tensorflow

TABLE = """
key = string[1]
table = HashTableV2(key_dtype=string, value_dtype=int32, shared_name='t')
fill = LookupTableImportV2(table, ['a', 'b', 'c'], {})
y = LookupTableFindV2(table, key, -1)
"""
FUNCTIONS = {
    "is_large": "a = _Arg(T=float32, index=0); b = _Retval(Greater(a, 0.01), index=0)",
    "halve": "a = _Arg(T=float32, index=0); b = _Retval(Mul(a, 0.5), index=0)",
    "save": "a = _Arg(T=string, index=0); b = _Retval(Identity(a, after=[WriteFile(a, 'text')]), index=0)",
}


def with_functions(text):
    return replace(fl.parse(text), functions={name: function(name, body) for name, body in FUNCTIONS.items()})


def test_tensorflow_is_the_judge_of_our_kernels(monkeypatch):
    monkeypatch.setattr(declarations()["Sin"], "kernel", lambda self, x: np.cos(x))
    history = fl.fold(fl.parse("y = Sin(Const([0.0, 1.0]))"))
    assert history.verify(engine="foldlens").ok
    verification = history.verify()
    assert (verification.engine, verification.status, verification.first_bad_step) == (
        "tensorflow",
        "changed",
        1,
    )


def test_our_kernels_stand_in_where_tensorflow_has_none(warm_tensorflow):
    verification = verify_history(fl.fold(fl.parse("x = float32[1, 2]; y = Shuffle(x, [1, 0])")))
    assert (verification.ok, verification.engine) == (True, "foldlens")
    assert verification.notes[0].startswith("TensorFlow could not run the first graph")


def test_random_ops_draw_the_same_numbers_in_both_graphs(warm_tensorflow):
    graph = "x = float32[3]; y = AddV2(x, RandomUniform(Shape(x), dtype='float32'))"
    verification = verify_history(fl.fold(fl.parse(graph)))
    assert (verification.ok, verification.engine, verification.rounding) == (True, "tensorflow", None)


def test_tables_are_filled_and_looked_up_by_their_own_keys(warm_tensorflow):
    first, second = (fl.parse(TABLE.format(values)) for values in ([1, 2, 3], [1, 2, 4]))
    assert verify_diff(fl.diff(first, first), ["y"]).ok
    assert verify_diff(fl.diff(first, second), ["y"]).change.shown() == ("3", "4")


def test_an_endless_loop_on_an_edge_value_is_cut_off(warm_tensorflow):
    model = with_functions("x = float32[()]; y = While(x, cond='is_large', body='halve')")
    assert verify_history(fl.fold(model), engine="tensorflow").ok


@pytest.mark.parametrize(
    "graph",
    [
        "write = WriteFile({path!r}, 'text'); y = Const(1, after=[write])",
        "show = PrintV2('text', output_stream={url!r}); y = Const(1, after=[show])",
        "y = DebugIdentity(1.0, tensor_name='x:0', debug_urls=[{url!r}])",
        "y = PartitionedCall({path!r}, f='save', Tout=['string'])",
        "call = PartitionedCall({path!r}, 'text', f='WriteFile', Tout=[]); y = Const(1, after=[call])",
    ],
)
def test_tensorflow_is_given_no_op_that_writes_a_file(graph, tmp_path, warm_tensorflow):
    model = with_functions(graph.format(path=str(tmp_path / "out"), url=f"file://{tmp_path}/out"))
    verify_diff(fl.diff(model, model), ["y"], engine="tensorflow")
    assert not list(tmp_path.iterdir())


def test_grappler_is_given_no_op_that_it_would_run_on_a_file(tmp_path):
    (path := tmp_path / "notes.txt").write_text("text")
    with pytest.raises(fl.FoldlensError, match="would run ReadFile at 'y'"):
        compare_with_tensorflow(fl.fold(fl.parse(f"y = ReadFile({str(path)!r})")))


def update_graph(op, **attrs):
    """The op on variables of shape [4, 2], with a row that is updated twice where it takes indices."""
    signature, lines, arguments = signature_of(op), [], []
    is_sparse = any(argument.name == "indices" for argument in signature.inputs)
    for place, argument in enumerate(signature.inputs):
        if argument.is_ref or argument.dtype == "resource":
            kind = "VariableV2" if argument.is_ref else "VarHandleOp"
            lines.append(f"v{place} = {kind}(dtype=float32, shape=[4, 2])")
            arguments.append(f"v{place}")
        elif argument.name == "indices":
            arguments.append("[[3], [0], [3]]" if "Nd" in op else "[3, 0, 3]")
        elif argument.name in ("grad", "delta", "value", "updates"):
            arguments.append(f"Const({[[0.5, -1], [2, 0.25], [-3, 0.125], [1, 1]][: 3 if is_sparse else 4]})")
        else:
            arguments.append(f"Const({0.1 * place + 0.05})")
    options = [f"{name}={value}" for name, value in attrs.items()]
    return "\n".join([*lines, f"y = {op}({', '.join(arguments + options)})"])


UPDATE_CASES = [
    (op, {flag: value} if flag else {})
    for op, declaration in declarations().items()
    if declaration.writes_variable
    for flag in [name for name in ("use_nesterov", "update_slots") if name in signature_of(op).attr_kinds]
    or [None]
    for value in ((False, True) if flag else (None,))
]


@pytest.mark.parametrize(("op", "attrs"), UPDATE_CASES)
def test_our_updates_write_what_tensorflow_writes(op, attrs, one_tensorflow):
    model = runnable(fl.parse(update_graph(op, **attrs)), ["y"])
    names = [node.name for node in model.main if node.op.startswith("Var")]
    rng = np.random.default_rng(0)
    values = {name: fl.Tensor.of(np.float32(rng.uniform(0.1, 1, (4, 2)))) for name in names}
    program = Program(model, {ref: ref for ref in results_of(model, "y")}, values, ())
    ours, theirs = (engine.run(program, {}, 10) for engine in (Interpreter(), one_tensorflow))
    assert theirs.written, theirs.failures
    for name, initial in values.items():
        now = [outcome.written.get(name, initial).array for outcome in (ours, theirs)]
        np.testing.assert_allclose(*now, rtol=2e-5)
