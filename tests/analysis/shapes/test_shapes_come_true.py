"""Random graphs are inferred with open sizes and then run. Every inferred shape must come true."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.sizes import substitute
from graphviz_core.ir.tensors import Tensor
from tests.analysis.graphs import counting_loop, model_of

# Each makes the tensor `{t}` from the earlier tensors `{a}` and `{b}`. Many will not suit their inputs.
STEPS = [
    "{t} = AddV2({a}, {b})",
    "{t} = AddN({a}, {b})",
    "{t} = MatMul({a}, {b}, transpose_b=True)",
    "{t} = ConcatV2({a}, {b}, 0)",
    "{t} = ConcatV2({a}, {a}, -1)",
    "{t} = Pack({a}, {b}, axis=1)",
    "{t} = Transpose({a}, [1, 0])",
    "{t} = Sum({a}, 0)",
    "{t} = Max({a}, -1, keep_dims=True)",
    "{t} = ExpandDims({a}, 1)",
    "{t} = Squeeze({a})",
    "{t} = Reshape({a}, [-1, 2])",
    "{t} = Tile({a}, [2, 1])",
    "{t} = Pad({a}, [[1, 0], [2, 1]])",
    "{t} = StridedSlice({a}, [1], [-1], [2])",
    "{t} = StridedSlice({a}, [0], [2], [1])",
    "{t} = Split(0, {a}, num_split=2)",
    "{t} = GatherV2({a}, [[0, 0]], 0)",
    "{t}_shape = Shape({b}); {t} = Reshape({a}, {t}_shape)",
    "{t}_shape = Shape({b}); {t} = BroadcastTo({a}, {t}_shape)",
    "{t}_shape = Shape({a}); {t}_more = AddV2({t}_shape, 1); {t} = Fill({t}_more, 1.0)",
    "{t}_flat = Reshape({a}, [-1]); {t} = Unique({t}_flat)",
    "{t}_s = Switch({a}, p); {t}_yes = MatMul({t}_s[1], {b}); {t} = Merge({t}_s[0], {t}_yes)",
    "{t}_s = Switch({a}, p); {t}_no = AddN({t}_s[0], {b}); {t} = Merge({t}_no, {t}_s[1])",
    "{t}_list = TensorListFromTensor({a}, -1); {t}_more = TensorListPushBack({t}_list, {b})\n"
    "{t} = TensorListGetItem({t}_more, 0, -1, element_dtype='float32')",
    "{t} = If(p, {a}, then_branch='doubled', else_branch='same', Tout=['float32'])",
    "{t}_loop = While(0, {a}, cond='goes_on', body='grows'); {t} = Identity({t}_loop[1])",
]
TURNS = ["new = Neg(old)", "axis = Const(0, after=[i]); new = ConcatV2(old, old, axis)"]
FUNCTIONS = {
    "same": ("a = float32[()]", "a"),
    "doubled": ("a = float32[()]; b = ConcatV2(a, a, 0)", "b"),
    "goes_on": ("i = int32[()]; a = float32[()]; c = Less(i, 2)", "c"),
    "grows": ("i = int32[()]; a = float32[()]; j = AddV2(i, 1); b = ConcatV2(a, a, -1)", "j", "b"),
}


@st.composite
def graphs(draw):
    """The text of a graph, and the names of its tensors."""
    lines = [
        "x = float32[None, None]; y = float32[None, 2]; z = Placeholder(dtype='float32'); p = bool[()]",
        counting_loop("start = Identity(x)", draw(st.sampled_from(TURNS)), limit="Const(1)"),
    ]
    names = ["x", "y", "z", "out"]
    for index, step in enumerate(draw(st.lists(st.sampled_from(STEPS), min_size=4, max_size=10))):
        earlier = st.sampled_from(names[::-1])
        lines.append(step.format(t=f"t{index}", a=draw(earlier), b=draw(earlier)))
        names.append(f"t{index}")
    return "\n".join(lines), names


sizes = st.sampled_from([2, 2, 1, 3, 4])


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    graphs(),
    st.tuples(sizes, sizes),
    st.tuples(sizes, st.just(2)),
    st.lists(sizes, max_size=3),
    st.booleans(),
)
def test_every_inferred_shape_comes_true(graph, x, y, z, p):
    text, names = graph
    model, shapes = model_of(text, **FUNCTIONS), {"x": x, "y": y, "z": z}
    feeds = {name: Tensor.of(np.ones(shape, np.float32)) for name, shape in shapes.items()}
    values = run(model, feeds | {"p": Tensor.of(p)}, names).values
    computed = [name for name in names if model.main[name].output() in values]
    inference = infer(model, computed)

    symbols = {s: shapes[s.node][s.axis] for s in inference.symbols() if s.axis is not None}
    for ref, value in values.items():
        fact = inference.fact(ref)
        assert fact.rank in (None, len(value.shape)), ref
        for size, actual in zip(fact.dims if fact.rank else (), value.shape, strict=False):
            known = substitute(size, symbols)
            # A size that depends on data must at least be the same wherever it appears.
            assert (symbols.setdefault(known, actual) if isinstance(known, Expr) else known) == actual, ref
