"""A file is written in the format of its name, whole or not at all."""

import errno
import gzip
from pathlib import Path

import pytest

from graphviz_core.dialects.loading import load, parse
from graphviz_core.dialects.saving import save
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import (
    RELU,
    as_text,
    binary,
    event_file,
    meta_graph,
    saved_model,
    wiring,
    zipped,
)


@pytest.mark.parametrize(
    ("suffix", "start"), [(".pb", b"\n"), (".PBTXT", b"node {"), (".fl", b"x = float32")]
)
@pytest.mark.parametrize(("packing", "unpack"), [("", bytes), (".gz", gzip.decompress)])
def test_the_name_picks_the_format(suffix, start, packing, unpack, tmp_path):
    save(parse(RELU), path := tmp_path / f"out{suffix}{packing}")
    assert unpack(path.read_bytes()).startswith(start)
    assert wiring(load(path).main) == {"x": "Placeholder", "y": "Relu x"}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("out.onnx", "must end in .pb"),
        ("out.gz", "must end in .pb"),
        ("a/b.pb", "no folder"),
        ("dir.pb", "a folder"),
    ],
)
def test_refusals(name, words, tmp_path):
    (tmp_path / "dir.pb").mkdir()
    with pytest.raises(FoldlensError, match=words):
        save(parse(RELU), tmp_path / name)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def write_half(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "out.pb").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(FoldlensError, match="No space left"):
        save(parse(RELU), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("interruption", [MemoryError, KeyboardInterrupt, SystemExit])
def test_an_interruption_leaves_nothing(tmp_path, monkeypatch, interruption):
    def write_half(path, data):
        path.write_text("half")
        raise interruption

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(interruption):
        save(parse(RELU), tmp_path / "out.pb")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("saved_model.pb", binary(saved_model()), "a SavedModel"),
        ("saved_model.pbtxt", as_text(saved_model()), "a SavedModel"),
        ("meta.pb", binary(meta_graph()), "a MetaGraphDef"),
        ("meta.pb.gz", gzip.compress(binary(meta_graph()), mtime=0), "a MetaGraphDef"),
        ("log.pb", event_file(), "an event file"),
        ("model.pb", zipped({"saved_model.pb": b""}), "an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_holds_more_than_a_graph_is_not_replaced(tmp_path, name, data, kind):
    (path := tmp_path / name).write_bytes(data)
    with pytest.raises(FoldlensError, match=f"it is {kind}"):
        save(parse(RELU), path)
    assert path.read_bytes() == data


@pytest.mark.parametrize("name", ["saved_model.pb", "fingerprint.pb"])
def test_a_saved_model_gains_no_false_part(tmp_path, name):
    (tmp_path / "saved_model.pbtxt").write_bytes(as_text(saved_model()))
    with pytest.raises(FoldlensError, match="part of a SavedModel"):
        save(parse(RELU), tmp_path / name)


@pytest.mark.parametrize("name", ["out.pb", "out.pbtxt", "out.fl", "out.pb.gz"])
def test_an_earlier_result_is_replaced(tmp_path, name):
    save(parse("old = NoOp()"), tmp_path / name)
    save(parse(RELU), tmp_path / name)
    assert list(load(tmp_path / name).main.nodes) == ["x", "y"]


def test_a_link_and_the_permissions_are_kept(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "out.fl").symlink_to(target)
    save(parse(RELU), link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777, len(load(target).main)) == (True, 0o600, 2)
