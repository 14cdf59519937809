import numpy as np
import onnx
import pytest

import graphviz_core as fl
from tests.dialects.onnx.files.models import WEIGHT, external
from tests.dialects.onnx.files.test_reading import zipped

DATA = WEIGHT.tobytes()


def written(folder, location="weights.bin", data=DATA):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(external(location).SerializeToString())
    if data is not None:
        (folder / "weights.bin").write_bytes(data)
    return folder / "model.onnx"


def weight_of(opened):
    return opened.main["w"].attrs["value"].array


def test_it_is_found_beside_the_file_in_a_folder_and_in_an_archive(tmp_path):
    path = written(tmp_path)
    archive = zipped({"m/model.onnx": path.read_bytes(), "m/weights.bin": WEIGHT.tobytes()})
    for source in (path, tmp_path, archive):
        assert np.array_equal(weight_of(fl.load(source)), WEIGHT)


def test_it_is_written_beside_the_output_even_over_the_input(tmp_path):
    path = written(tmp_path / "in")
    for target in (tmp_path / "out.onnx", path, path):
        fl.save(fl.load(path), target)
        assert target.with_name(f"{target.name}.data").stat().st_size == WEIGHT.nbytes
        assert np.array_equal(onnx.numpy_helper.to_array(onnx.load(target).graph.initializer[0]), WEIGHT)


def test_weights_that_do_not_change_are_compared_but_never_held(tmp_path):
    ramp = np.arange(1 << 19, dtype=np.float32)  # more than one piece
    arrays = {"a": ramp, "twin": ramp, "last_differs": np.append(ramp[:-1], np.float32(0)), "other": -ramp}
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ramp.shape) for name in "xy")
    stored = [onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()]
    nodes = [
        onnx.helper.make_node("Max", ["x", "a", "twin", "last_differs"], ["most"]),
        onnx.helper.make_node("Mul", ["most", "other"], ["y"]),
    ]
    graph = onnx.helper.make_graph(nodes, "g", [x], [y], stored)
    onnx.save(onnx.helper.make_model(graph), tmp_path / "model.onnx", save_as_external_data=True)
    model = fl.load(tmp_path / "model.onnx")
    history = fl.fold(model, profile="deploy")
    assert [(step.rule, step.node) for step in history.steps] == [("equal-constants", "twin")]
    assert not any("array" in vars(model.main[name].attrs["value"]) for name in arrays)


def test_a_size_past_the_limit_of_a_file_is_not_read(tmp_path):
    proto = external()
    proto.graph.initializer[0].dims[1] = columns = 2**29
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    with (tmp_path / "weights.bin").open("wb") as file:
        file.truncate(2 * columns * 4)  # a hole of 4 GiB
    inspection = fl.inspect(fl.load(tmp_path / "model.onnx"))
    assert (inspection.totals.parameters, inspection.diagnostics) == (2 * columns, [])


@pytest.mark.parametrize("form", ["missing", "uploaded"])
def test_without_its_data_a_model_opens_but_is_not_saved(form, tmp_path, monkeypatch):
    path = written(tmp_path / "in", data=None if form == "missing" else WEIGHT.tobytes())
    monkeypatch.chdir(path.parent)
    opened = fl.load(path if form == "missing" else path.read_bytes(), name="model.onnx")
    assert ["'weights.bin' is not beside" in each.message for each in fl.inspect(opened).diagnostics] == [
        True
    ]
    with pytest.raises(fl.FoldlensError, match="not beside"):
        fl.save(opened, tmp_path / "out.onnx")
    assert [each.name for each in tmp_path.iterdir()] == ["in"]


def test_data_that_changes_after_opening_is_not_read(tmp_path):
    opened = fl.load(written(tmp_path))
    (tmp_path / "weights.bin").write_bytes(bytes(2 * WEIGHT.nbytes))
    with pytest.raises(fl.FoldlensError, match="has changed"):
        weight_of(opened)


@pytest.mark.parametrize(
    "location", ["../weights.bin", "a/../../weights.bin", "..\\weights.bin", "{tmp}/weights.bin", "C:\\w.bin"]
)
def test_a_location_outside_the_folder_is_refused(location, tmp_path):
    (tmp_path / "weights.bin").write_bytes(WEIGHT.tobytes())
    with pytest.raises(fl.FoldlensError, match="not in the model's own folder"):
        fl.load(written(tmp_path / "in", location.format(tmp=tmp_path), None))
