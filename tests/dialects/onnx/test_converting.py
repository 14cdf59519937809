import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.session import Options

SOFTMAX = "x = float32['n', 2, 3]; y = Softmax(Squeeze(Unsqueeze(x, axes=[0]), axes=[0]), axis=1)"


def model(opset, graph):
    return fl.parse(f'dialect("onnx", opset={opset})\n{graph}')


def test_an_old_softmax_still_covers_every_later_axis(tmp_path):
    fl.save(fl.fold(model(11, SOFTMAX), opset=17).result, tmp_path / "new.onnx")
    proto = onnx.load(tmp_path / "new.onnx")
    onnx.checker.check_model(proto, full_check=True)
    (y,) = ReferenceEvaluator(proto).run(None, {"x": np.ones((1, 2, 3), np.float32)})
    assert proto.opset_import[0].version == 17
    np.testing.assert_allclose(y, np.full((1, 2, 3), 1 / 6), rtol=1e-6)


@pytest.mark.parametrize("ir_version", [3, 8])
def test_external_weights_stay_external_and_constant(tmp_path, ir_version):
    weights = np.arange(2000, dtype=np.float32)
    inputs = "float[2000] x" + ", float[2000] w" * (ir_version == 3)
    proto = onnx.parser.parse_model(
        f'<ir_version: {ir_version}, opset_import: ["": 9], metadata_props: ["by": "me"]> '
        f"g ({inputs}) => (float[2000] y) {{ y = Add(x, w) }}"
    )
    proto.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(proto, tmp_path / "old.onnx", save_as_external_data=True, location="old.data")
    assert not main(["fold", str(tmp_path / "old.onnx"), "--opset=20", "-o", str(tmp_path / "new.onnx")])
    new = onnx.load(tmp_path / "new.onnx")
    assert (tmp_path / "new.onnx.data").exists()
    assert ([each.name for each in new.graph.input], new.metadata_props) == (["x"], proto.metadata_props)
    np.testing.assert_array_equal(ReferenceEvaluator(new).run(None, {"x": weights})[0], 2 * weights)


@pytest.mark.parametrize(
    ("old", "new", "graph", "reason"),
    [
        (20, 17, "x = float32[2]; y = Gelu(x)", "from opset 20 to 17: .*Gelu"),
        (14, 17, "x = float32[2]; y = LayerNormalization(x, [1.0, 2.0])", "not an op of the model's opset"),
        (13, 6, "x = float32[2]; y = Relu(x)", "must be from 7 to"),
    ],
)
def test_a_refusal_says_why(old, new, graph, reason):
    with pytest.raises(fl.FoldlensError, match=reason):
        fl.fold(model(old, graph), opset=new)


def test_tensorflow_has_no_opset():
    with pytest.raises(fl.FoldlensError, match="Leave out --opset"):
        fl.fold(fl.parse("x = float32[2]; y = Relu(x)"), opset=17)


def test_the_option_survives_a_command_line():
    assert Options().extended(Options(opset=20).argv()).opset == 20
