import gzip
import io
import random
import zipfile

import numpy as np
import onnx
import pytest
from google.protobuf import json_format, text_format

import graphviz_core as fl
from tests.dialects.onnx.files.models import BRANCH, FUNCTION, VARIED, WEIGHT, dense, model


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def shapes(opened):
    report = fl.inspect(opened).to_json()
    return {output["name"]: output["shape"] for node in report["nodes"] for output in node["outputs"]}


FORMS = {
    "binary": lambda proto: proto.SerializeToString(),
    "gzipped": lambda proto: gzip.compress(proto.SerializeToString()),
    "zipped": lambda proto: zipped({"export/model.onnx": proto.SerializeToString(), "README": b"hello"}),
    "syntax": lambda proto: onnx.printer.to_text(proto).encode(),
    "syntax from Windows": lambda proto: (
        ("# mine\n" + onnx.printer.to_text(proto)).replace("\n", "\r\n").encode("utf-16")
    ),
    "text format": lambda proto: text_format.MessageToString(proto).encode("utf-8-sig"),
    "JSON": lambda proto: json_format.MessageToJson(proto).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_model_is_known_by_its_content(form, tmp_path):
    (path := tmp_path / "download.pb").write_bytes(FORMS[form](dense()))
    opened = fl.load(path)
    assert shapes(opened) == {"x": ["batch", 2], "w": [2, 300], "y": ["batch", 300]}
    assert np.array_equal(opened.main["w"].attrs["value"].array, WEIGHT)


def test_a_proto_opens_and_later_changes_to_it_do_not_show():
    proto = dense()
    opened = fl.load(proto)
    proto.graph.initializer[0].raw_data = bytes(WEIGHT.nbytes)
    assert np.array_equal(opened.main["w"].attrs["value"].array, WEIGHT)


def test_sizes_take_the_names_of_the_file():
    proto = model(
        """g (float[b, past] k, float[b, n] x, float[-1, u] z) => (float[b, ?] y) {
        y = Concat <axis = 1> (k, x) }"""
    )
    proto.graph.input[1].type.tensor_type.shape.dim[1].dim_param = "new tokens"
    proto.graph.input[2].type.tensor_type.shape.dim[1].dim_param = "?"
    found = shapes(fl.load(proto))
    assert found["y"] == ["b", "new_tokens+past"]
    assert len({*found["z"], *found["k"], *found["x"]}) == 5
    assert shapes(fl.inspect(fl.load(proto), dims={"b": 4}).model)["x"] == [4, "new_tokens"]


def test_a_node_and_its_value_may_both_be_named():
    proto = model(
        "g (float[4] x) => (float[2] b) { [halves] a, b = Split <num_outputs = 2> (x)  [a] c = Neg(a) }"
    )
    opened = fl.load(proto)
    assert list(opened.main.nodes) == ["x", "halves", "c"]  # the Neg cannot have the name of another's value
    assert fl.inspect(opened, fetch="b").fetches == fl.inspect(opened, fetch="halves").fetches == ("halves",)


def test_an_unknown_op_has_its_stored_shape_with_a_mark():
    report = fl.inspect(fl.load(model(VARIED["unknown op"]))).to_json()
    (output,) = next(node["outputs"] for node in report["nodes"] if node["name"] == "t")
    assert (output["dtype"], output["shape"], output["saved"]) == ("float32", ["n", 7], True)


def test_a_body_gets_what_it_captures_as_arguments():
    opened = fl.load(model(BRANCH))
    assert [ref.node for ref in opened.main["y"].inputs] == ["p", "t", "two", "x"]
    assert {function.arguments for function in opened.functions.values()} == {("t", "two", "x")}


def test_local_functions_are_inlined_unless_as_saved():
    assert [node.op for node in fl.load(model(FUNCTION)).main] == ["Input", "Constant", "Mul"]
    assert [node.op for node in fl.load(model(FUNCTION), as_saved=True).main] == ["Input", "local.scale"]


def doubling_functions(depth):
    head = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    functions = [
        f"{head} f{n} (a) => (c) {{ b = local.f{n + 1}(a)  c = local.f{n + 1}(b) }}" for n in range(depth)
    ]
    return model(f"g (float[1] x) => (float[1] y) {{ y = local.f0(x) }} {' '.join(functions)}")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (dense().SerializeToString()[:900], "cut off"),
        (dense().SerializeToString()[:-14], "no opset|cut off"),
        (onnx.printer.to_text(dense()).encode()[:120], "not a valid ONNX model"),
        (
            model("g (float[1] x) => (float[1] y) { y = Neg(x)  y = Abs(x) }").SerializeToString(),
            "give the value 'y'",
        ),
        (model(FUNCTION.replace("Mul(a, k)", "local.scale(a)")).SerializeToString(), "calls itself"),
        (doubling_functions(40).SerializeToString(), "1,000,000 nodes"),
        (
            model("g (float x) => (float y) { y = Relu <captured_inputs = 5> (x) }").SerializeToString(),
            "for itself",
        ),
        (zipped({"a.onnx": b"", "b.onnx": b""}), "2 graphs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(fl.FoldlensError, match=cause):
        fl.load(data)


@pytest.mark.parametrize("name", VARIED)
def test_a_mutated_file_opens_or_is_refused(name, tmp_path):
    data, rng, opened = model(VARIED[name]).SerializeToString(), random.Random(name), 0
    for _ in range(60):
        mutated = bytearray(data)
        mutated[rng.randrange(3, len(data))] = rng.choice([0, 1, 2, 7, 65, 127, 255])
        try:
            damaged = fl.load(bytes(mutated))
            fl.inspect(damaged).to_json()
            fl.save(fl.fold(damaged).result, tmp_path / "out.onnx")
            opened += 1
        except fl.FoldlensError:
            pass
    assert opened
