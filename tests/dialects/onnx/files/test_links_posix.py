import numpy as np
import pytest

import graphviz_core as fl
from tests.dialects.onnx.files.models import WEIGHT
from tests.dialects.onnx.files.test_external_data import weight_of, written


def test_a_cache_of_links_works(tmp_path):
    blobs = written(tmp_path / "blobs").parent
    (snapshot := tmp_path / "snapshots" / "1").mkdir(parents=True)
    for name, blob in (("model.onnx", "a1"), ("weights.bin", "b2")):
        (snapshot / name).symlink_to((blobs / name).rename(blobs / blob))
    assert np.array_equal(weight_of(fl.load(snapshot / "model.onnx")), WEIGHT)


def test_a_link_that_leads_elsewhere_is_refused(tmp_path):
    path = written(tmp_path / "in", data=None)
    (tmp_path / "private").write_bytes(WEIGHT.tobytes())
    path.with_name("weights.bin").symlink_to(tmp_path / "private")
    with pytest.raises(fl.FoldlensError, match="leads out"):
        fl.load(path)
