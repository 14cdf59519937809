"""A file is written in the format of its name, whole or not at all."""

import errno
import gzip

import pytest

from graphviz_core.dialects.loading import load, parse
from graphviz_core.dialects.saving import save
from graphviz_core.files.writing import write_together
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


def cut_short(error):
    yield b"half"
    raise error


def test_a_full_disk_leaves_every_old_file(tmp_path):
    paths = [tmp_path / "out.data", tmp_path / "out"]
    for path in paths:
        path.write_text("old")
    with pytest.raises(FoldlensError, match="No space left"):
        write_together({paths[0]: [b"new"], paths[1]: cut_short(OSError(errno.ENOSPC, "No space left"))})
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


@pytest.mark.parametrize("interruption", [MemoryError, KeyboardInterrupt, SystemExit])
def test_an_interruption_leaves_nothing(tmp_path, interruption):
    with pytest.raises(interruption):
        write_together({tmp_path / "out.pb": cut_short(interruption)})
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
