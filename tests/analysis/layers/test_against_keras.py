"""The layers of an export are those of the Keras model, with the parameters and shapes that Keras gives."""

import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.view.viewer import ModelViewer
from tests.view.graphs import cards_of, words_of

pytestmark = pytest.mark.tensorflow


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    import keras
    from keras import layers

    image = keras.Input((8, 8, 3), name="image")
    x = layers.Conv2D(4, 3, padding="same", name="net_stem")(image)
    for stage in range(2):
        for block in range(2):
            name = f"net_stage_{stage}_block_{block}"
            y = layers.DepthwiseConv2D(3, padding="same", name=f"{name}_depthwise")(x)
            y = layers.BatchNormalization(name=f"{name}_bn")(y)
            x = x + layers.Dense(4, activation="gelu", name=f"{name}_pointwise")(y)
    x = layers.Reshape((64, 4), name="tokens")(x)
    x = layers.MultiHeadAttention(2, 3, name="attention")(x, x)
    x = layers.LayerNormalization(name="norm")(x)
    x = layers.Bidirectional(layers.LSTM(5), name="reader")(x)
    model = keras.Model(image, {"scores": layers.Dense(7, name="head")(x)}, name="net")
    folder = tmp_path_factory.mktemp("net")
    model.export(str(folder), verbose=False)
    return model, folder


def test_parameters_and_shapes_agree_layer_by_layer(exported):
    model, folder = exported
    inspection = fl.inspect(fl.load(folder))
    ours = {layer.name: (layer.totals.parameters, layer.output.shape[1:]) for layer in inspection.layers}
    theirs = {layer.name: (layer.count_params(), layer.output.shape[1:]) for layer in model.layers[1:]}
    assert {name: ours.get(name) for name in theirs} == theirs
    assert inspection.totals.parameters == model.count_params()


def test_the_first_screen_has_the_stages_and_no_wrapper(exported):
    viewer = ModelViewer(fl.load(exported[1]))
    cards = cards_of(viewer.answer({"kind": "graph"}))
    assert set(cards) == {
        "image",
        "stem",
        "stage_0",
        "stage_1",
        "tokens",
        "attention",
        "norm",
        "reader",
        "head",
        "scores",
    }
    assert cards["stage_0"]["contents"] == "2× block"
    ranking = viewer.answer({"kind": "summary", "measure": "ops", "ranking": "nodes"})
    shown = [
        item["name"]
        for section in ranking["sections"]
        for block in section
        for item in block.get("items", ())
        if "name" in item
    ]
    assert {"image", "scores"} <= set(shown) and "PartitionedCall" not in words_of(shown)


def test_the_names_that_inspect_prints_can_be_given_back(exported, capsys):
    assert main(["inspect", str(exported[1]), "--input", "image=3,8,8,3", "--fetch", "scores"]) == 0
    printed = capsys.readouterr().out
    assert "float32[3,8,8,3]" in printed and "PartitionedCall" not in printed
    assert main(["why", str(exported[1]), "net/head/MatMul"]) == 0
    assert main(["why", str(exported[1]), "head/MatMul"]) == 0


def test_search_isolating_and_origins_show_no_wrapper(exported):
    viewer = ModelViewer(fl.load(exported[1]))
    (row,) = viewer.answer({"kind": "search", "text": "head/MatMul"})["sections"][0][1]["items"]
    name = row["action"]["node"]
    scene = viewer.answer({"kind": "graph", "focus": {"node": name, "reach": "around"}})
    assert (row["name"], scene["title"].partition(" · ")[0]) == ("net/head/MatMul", "Around net/head/MatMul")
    outputs = viewer.answer({"kind": "node", "name": name})["sections"][1]
    assert [item["name"] for item in outputs[-1]["items"] if "batch is" in words_of(item)] == ["image"]


def test_several_outputs_are_rows_of_one_card(tmp_path):
    import keras

    x = keras.Input((4,), name="x")
    heads = {name: keras.layers.Dense(size, name=name)(x) for name, size in (("kind", 3), ("score", 1))}
    keras.Model(x, heads).export(str(tmp_path), verbose=False)
    cards = cards_of(ModelViewer(fl.load(tmp_path)).answer({"kind": "graph"}))
    assert not {"Identity", "IdentityN", "NoOp"} & {card.get("op") for card in cards.values()}
    rows = {row["label"]: row["value"] for row in cards["outputs"]["rows"]}
    assert rows == {"kind": "f32 [batch,3]", "score": "f32 [batch,1]"}
