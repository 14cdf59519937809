"""A file is written in the format of its name, whole or not at all."""

import errno
import gzip
from pathlib import Path

import pytest

from graphviz_core.formats.loading import load
from graphviz_core.formats.notation import parse
from graphviz_core.formats.saving import save
from graphviz_core.ir.errors import FoldlensError
from tests.formats.builders import RELU, wiring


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


def test_a_link_and_the_permissions_are_kept(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "out.fl").symlink_to(target)
    save(parse(RELU), link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777, len(load(target).main)) == (True, 0o600, 2)
