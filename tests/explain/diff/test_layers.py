"""Layers that came, went or changed, however the exporter numbered the rest."""

from pathlib import Path

import pytest

import graphviz_core as fl
from graphviz_core.explain.verify import verify_diff
from tests.explain.diff.networks import keras, keras_name, torch, torch_name

EQUAL = [(8, 1), (8, 2), (8, 3)]
UNEQUAL = [(16, 1), (32, 2), (4, 3)]

exporters = pytest.mark.parametrize(("build", "name"), [(keras, keras_name), (torch, torch_name)])


def told(diff):
    return [(each.path[-1], each.change, *each.what) for each in diff.layers]


def inserted(layers, place, layer):
    return [*layers[:place], layer, *layers[place:]]


@exporters
@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("noise", [0, 0.05])
def test_among_equal_shapes_the_weights_tell_which_layer_is_new(build, name, place, noise):
    old, new = build(EQUAL), build(inserted(EQUAL, place, (8, 9)), noise)
    diff = fl.diff(old, new)
    assert told(diff) == [(name(place), "added")]
    assert sorted(diff.added) == sorted(next(each for each in diff.layers if not each.before).after.nodes)
    assert (len(diff.added), diff.removed, len(diff.weights)) == (3, [], 3 if noise else 0)
    assert told(fl.diff(new, old)) == [(name(place), "removed")]


@exporters
@pytest.mark.parametrize("place", range(3))
def test_among_fresh_weights_the_shapes_tell(build, name, place):
    fresh = [(width, seed + 10) for width, seed in UNEQUAL]
    diff = fl.diff(build(UNEQUAL), build(inserted(fresh, place, (12, 9))))
    assert told(diff) == [(name(place), "added"), (name(place + 1), "changed", "weights")]
    follower = next(each.to_json() for each in diff.layers if each.path[-1] == name(place + 1))
    fan_in, width = [8, 16, 32][place], UNEQUAL[place][0]
    assert follower["before"]["path"][-1] == name(place)
    assert [follower[side]["parameters"] for side in ("before", "after")] == [fan_in * width, 12 * width]
    assert (follower["after"]["shape"], follower["after"]["ops"]) == (
        ["batch", width],
        2 * 12 * width + width,
    )


@exporters
def test_where_nothing_tells_the_names_are_believed(build, name):
    assert told(fl.diff(build(EQUAL), build([(8, seed) for seed in range(11, 15)]))) == [(name(3), "added")]


@exporters
def test_a_wider_layer_is_changed_and_so_is_its_reader(build, name):
    diff = fl.diff(build(UNEQUAL), build([(16, 1), (64, 2), (4, 3)]))
    assert told(diff) == [(name(1), "changed", "shape", "weights"), (name(2), "changed", "weights")]
    assert (diff.added, diff.removed, diff.renamed) == ([], [], {})


def test_an_added_node_is_not_taken_for_the_one_whose_name_it_has():
    layer = "{0}.Mul = Mul({1}, {2}); {0}.Neg = Neg({0}.Mul); {0}.Neg_1 = Neg({0}.Neg)"
    old = ["x = float32[2]", layer.format("dense", "x", [2.0, 3.0]), "y = Exp(dense.Neg_1)"]
    for first, status in (([1.0, 1.0], "verified"), ([1.0, 5.0], "changed")):
        new = [layer.format("dense", "x", first), layer.format("dense_1", "dense.Neg_1", [2.0, 3.0])]
        diff = fl.diff(
            fl.parse("\n".join(old)), fl.parse("\n".join([old[0], *new, "y = Exp(dense_1.Neg_1)"]))
        )
        assert (diff.renamed["dense/Mul"], verify_diff(diff, engine="foldlens").status) == (
            "dense_1/Mul",
            status,
        )


def test_branches_that_run_in_another_order_are_no_change():
    branches = [
        f"branch_{n}.Mul = Mul(x, [1.0, {n}.0]); branch_{n}.Relu = Relu(branch_{n}.Mul)" for n in (2, 3)
    ]
    text = "x = float32[2]\n{}\n{}\ny = Sub(branch_2.Relu, branch_3.Relu)"
    diff = fl.diff(fl.parse(text.format(*branches)), fl.parse(text.format(*branches[::-1]) + "\nz = Neg(y)"))
    assert (diff.added, diff.changed, diff.renamed) == (["z"], [], {})


def test_a_convolution_that_took_in_its_batch_norm_is_not_removed():
    model = fl.load(Path(__file__).parents[3] / "sample_graphs/cnn.onnx")
    assert {each.change for each in fl.diff(model, fl.fold(model, profile="deploy").result).layers} == {
        "changed"
    }


@pytest.mark.tensorflow
def test_a_layer_inserted_in_a_real_keras_model(tmp_path):
    import keras as real

    for name, seeds in {"old": [1, 2], "new": [1, 9, 2]}.items():
        real.backend.clear_session()
        dense = [
            real.layers.Dense(8, kernel_initializer=real.initializers.GlorotUniform(seed)) for seed in seeds
        ]
        real.Sequential([real.Input((8,)), *dense]).export(tmp_path / name, verbose=False)
    diff = fl.diff(fl.load(tmp_path / "old"), fl.load(tmp_path / "new"))
    assert (told(diff), diff.weights, diff.interface) == ([("dense_1", "added")], [], [])
    assert diff.layers[0].after.totals.parameters == 8 * 8 + 8
