"""The stages, blocks and layers that are found in a graph."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import parser

import graphviz_core as fl
from graphviz_core.analysis.layers.titles import with_layer
from graphviz_core.dialects.loading import parse


def dense(name, source, rows=4, columns=4):
    return f"{name}.MatMul = MatMul({source}, Const(1.0, shape=[{rows}, {columns}]))"


def stack(names):
    sources = ["x", *(f"{name}.MatMul" for name in names)]
    return ["x = float32[2, 4]", *map(dense, names, sources)]


def inspect(lines):
    return fl.inspect(parse("\n".join(lines)))


def tops(lines):
    return [layer.label for layer in inspect(lines).layers if len(layer.path) == 1]


def each(*parts):
    """Every way to pick one text from each list."""
    first, *rest = parts
    return [head + tail for head in first for tail in (each(*rest) if rest else [""])]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (each(["conv2_", "conv3_"], ["block1_", "block2_"], ["a", "b", "c", "d"]), ["conv2", "conv3"]),
        (
            each(["net.net_stage_"], ["0_", "1_"], ["block_0_", "block_1_"], list("abcd")),
            ["stage_0", "stage_1"],
        ),
        (each(["block1", "block2"], ["a_", "b_", "d_"], ["expand", "mix", "project"]), ["block1", "block2"]),
        ([*each(["stem_"], list("abc")), *each(["s1_", "s2_"], list("abcde"))], ["stem", "s1", "s2"]),
        (each(["model.StatefulPartitionedCall_1.net."], ["a", "b"]), ["a", "b"]),
        (["sequential.dense"], ["dense"]),
        (["embed", *each(["encoder.layer_"], list("01234567"))], ["embed", "encoder"]),
    ],
)
def test_names_give_the_outermost_layers(names, expected):
    assert tops(stack(names)) == expected


def test_the_two_of_conv2d_is_no_stage():
    names = [f"conv2d_{kind}{index}" for index in range(4) for kind in ("", "transpose_", "a_", "b_")]
    assert "conv2" not in tops(stack(names))


def test_a_layer_keeps_its_whole_name_in_its_path_and_loses_the_stems_in_its_label():
    layers = inspect(stack(each(["conv2_", "conv3_"], ["block1_", "block2_"], list("abcd")))).layers
    assert [(layer.path, layer.label) for layer in layers[:3]] == [
        (("conv2",), "conv2"),
        (("conv2", "block1"), "block1"),
        (("conv2", "block1", "conv2_block1_a"), "a"),
    ]
    assert [layer.totals.parameters for layer in layers[:3]] == [8 * 16, 4 * 16, 16]


def test_a_stray_sum_joins_the_block_that_it_closes():
    lines, source = ["x = float32[2, 4]"], "x"
    for index, block in enumerate(each(["stage_0_", "stage_1_"], ["block_0", "block_1", "block_2"])):
        lines += [dense(f"{block}_up", source), dense(f"{block}_down", f"{block}_up.MatMul")]
        lines.append(f"Add_{index} = AddV2({source}, {block}_down.MatMul)")
        source = f"Add_{index}"
    paths = inspect(lines).hierarchy.paths
    assert [paths[f"Add_{index}"] for index in (0, 2, 5)] == [
        "stage_0/block_0/Add_0",
        "stage_0/block_2/Add_2",
        "stage_1/block_2/Add_5",
    ]


def test_a_weight_sits_with_its_first_reader():
    lines = [
        "x = float32[2, 4]",
        'stored.kernel = VarHandleOp(shape=[4, 4], dtype="float32")',
        'read = ReadVariableOp(stored.kernel, dtype="float32")',
        "first.MatMul = MatMul(x, read)",
        "second.MatMul = MatMul(first.MatMul, read)",
    ]
    assert [(layer.name, layer.totals.parameters) for layer in inspect(lines).layers] == [
        ("first", 16),
        ("second", 0),
    ]


def nameless_blocks(count):
    """Each is a wide residual pair of products, and then a residual single one."""
    lines, source = ["x = float32[2, 4]"], "x"
    for n in range(count):
        lines += [
            f"MatMul_{3 * n} = MatMul({source}, Const(1.0, shape=[4, 8]))",
            f"Relu_{n} = Relu(MatMul_{3 * n})",
            f"MatMul_{3 * n + 1} = MatMul(Relu_{n}, Const(1.0, shape=[8, 4]))",
            f"add_{2 * n} = AddV2({source}, MatMul_{3 * n + 1})",
            f"MatMul_{3 * n + 2} = MatMul(add_{2 * n}, Const(1.0, shape=[4, 4]))",
            f"add_{2 * n + 1} = AddV2(add_{2 * n}, MatMul_{3 * n + 2})",
        ]
        source = f"add_{2 * n + 1}"
    return lines


def test_a_nameless_graph_is_cut_into_its_repeated_blocks_which_are_marked_as_ours():
    blocks = [layer for layer in inspect(nameless_blocks(5)).layers if len(layer.path) == 1]
    assert [(layer.name, layer.totals.parameters, layer.is_inferred) for layer in blocks] == [
        (f"block {number}", 32 + 32 + 16, True) for number in range(1, 6)
    ]
    assert {layer.output.shape for layer in blocks} == {(2, 4)}


def test_many_blocks_are_gathered_into_stages_by_their_resolution():
    lines, source = ["x = float32[1, 64, 64, 2]"], "x"
    for index in range(24):
        step = 2 if index % 8 == 0 else 1
        options = f'strides=[1, {step}, {step}, 1], padding="SAME"'
        lines.append(f"Conv2D_{index} = Conv2D({source}, Const(1.0, shape=[1, 1, 2, 2]), {options})")
        lines.append(f"Relu_{index} = Relu(Conv2D_{index})")
        source = f"Relu_{index}"
    stages = [layer for layer in inspect(lines).layers if len(layer.path) == 1]
    assert [(layer.name, layer.output.shape[1], len(layer.children)) for layer in stages] == [
        ("stage 1", 32, 8),
        ("stage 2", 16, 8),
        ("stage 3", 8, 8),
    ]


def test_what_only_works_out_sizes_is_one_group_named_so():
    sizes = ["Shape = Shape(x)", *(f"Neg_{n} = Neg({f'Neg_{n - 1}' if n else 'Shape'})" for n in range(14))]
    lines = [*stack(["a", "b"]), *sizes, "c.Reshape = Reshape(b.MatMul, Neg_13)"]
    assert sorted(tops(lines)) == ["a", "b", "c", "sizes and masks"]


def test_gradients_and_updates_are_a_layer_each():
    lines = [
        "x = float32[2, 2]",
        'w = VariableV2(shape=[2, 2], dtype="float32")',
        "dense.MatMul = MatMul(x, w)",
        "gradients.dense.MatMul_grad.MatMul = MatMul(x, dense.MatMul)",
        "train = ApplyGradientDescent(w, 0.1, gradients.dense.MatMul_grad.MatMul)",
    ]
    assert tops(lines) == ["dense", "gradients", "optimizer"]


WORDS = [
    "",
    "dense",
    "dense_1",
    "conv2_a",
    "conv2_b",
    "block1a_x",
    "block1b_y",
    "PartitionedCall",
    "Add",
    "7",
]
NODES = st.tuples(st.lists(st.sampled_from(WORDS), max_size=3), st.integers(0, 3), st.integers(1, 6))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(NODES, min_size=1, max_size=70))
def test_every_node_has_one_place_and_no_parameter_is_lost_or_counted_twice(nodes):
    lines = ["n0 = float32[4, 4]"]
    for index, (scopes, kind, back) in enumerate(nodes, 1):
        last, earlier = f"n{index - 1}", f"n{max(index - back, 0)}"
        op, operands = [
            ("MatMul", f"{last}, Const(1.0, shape=[4, 4])"),
            ("AddV2", f"{last}, {earlier}"),
            ("Relu", earlier),
            ("Identity", last),
        ][kind]
        lines.append(
            f"n{index} = {op}({operands}, name={'/'.join([*filter(None, scopes), f'{op}_{index}'])!r})"
        )
    inspection = inspect(lines)
    outermost = [layer for layer in inspection.layers if len(layer.path) == 1]
    assert inspection.hierarchy.paths.keys() == inspection.model.main.nodes.keys()
    assert sum(layer.totals.parameters for layer in outermost) == 16 * sum(kind == 0 for _, kind, _ in nodes)
    assert len({layer.path for layer in inspection.layers}) == len(inspection.layers)
    for layer in inspection.layers:
        held = [name for child in layer.children for name in child.nodes]
        assert len(held) == len(set(held)) and set(held) <= set(layer.nodes)


def test_weights_that_an_op_holds_in_its_attributes_are_parameters():
    text = """
    <ir_version: 10, opset_import: ["ai.onnx.ml": 1]>
    g (float[1, 2] x) => (float[1, 1] y) {
        [fit] y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0], intercepts = [3.0]>(x)
    }"""
    (layer,) = fl.inspect(fl.load(parser.parse_model(text))).layers
    assert (layer.name, layer.totals.parameters) == ("fit", 3)


def test_a_shortcut_of_unnamed_layers_and_its_sum_join_the_block_that_they_lead_around():
    lines, source = ["x = float32[2, 4]"], "x"
    for number in range(1, 5):
        names = [f"block{number}_{name}" for name in ("first", "second", "third")]
        lines += map(dense, names, [source, *(f"{name}.MatMul" for name in names)])
        lines.append(dense(f"dense_{number}", source))
        source = f"add_{number}.Add"
        lines.append(f"{source} = AddV2({names[-1]}.MatMul, dense_{number}.MatMul)")
    blocks = [layer for layer in inspect(lines).layers if len(layer.path) == 1]
    assert [(block.name, block.totals.parameters) for block in blocks] == [
        (f"block{number}", 4 * 16) for number in range(1, 5)
    ]


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("node_relu_1", "stage/relu/node_relu_1", "node_relu_1 in stage/relu"),
        ("net/kernel_6", "block/query/kernel_6", "net/kernel_6 in block/query"),
        ("dense/kernel", "block 1/dense/kernel", "dense/kernel"),
        ("x", "x", "x"),
    ],
)
def test_a_name_that_does_not_tell_its_layer_is_given_with_it(name, path, expected):
    assert with_layer(name, path) == expected


def test_a_group_of_ours_within_a_layer_is_no_layer():
    sizes = [f"a.Neg_{n} = Neg({f'a.Neg_{n - 1}' if n else 'Shape(x)'})" for n in range(14)]
    inspection = inspect([*stack(["a.one", "a.two", "b", "c"]), *sizes])
    assert inspection.hierarchy.paths["a/Neg_3"] == "a/sizes and masks/Neg_3"
    assert {layer.name for layer in inspection.layers} == {"a", "one", "two", "b", "c"}
