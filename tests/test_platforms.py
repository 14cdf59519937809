"""What a clone and an install need on systems other than the one that runs the tests."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("system", "machine", "package"),
    [  # every platform for which TensorFlow 2.22 has a wheel; tensorflow-cpu has only the first two
        ("linux", "x86_64", "tensorflow-cpu"),
        ("win32", "AMD64", "tensorflow-cpu"),
        ("linux", "aarch64", "tensorflow"),
        ("darwin", "arm64", "tensorflow"),
    ],
)
def test_the_tensorflow_extra_names_a_package_that_has_a_wheel(system, machine, package):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extra = map(Requirement, project["optional-dependencies"]["tensorflow"])
    platform = {"sys_platform": system, "platform_machine": machine}
    assert [wanted.name for wanted in extra if wanted.marker and wanted.marker.evaluate(platform)] == [
        package
    ]


def test_a_clone_with_windows_settings_has_the_same_bytes(tmp_path):
    def git(*arguments):
        settings = ["-c", "core.autocrlf=true", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *settings, *arguments], cwd=origin, check=True, capture_output=True)

    origin, clone = tmp_path / "origin", tmp_path / "clone"
    for folder in ("scripts", "sample_graphs"):
        shutil.copytree(ROOT / folder, origin / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / ".gitattributes", origin)
    (origin / "sample_graphs/like_text.pb").write_bytes(b"\n\r\n\x0bplaceholder")
    git("init")
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", "Start")
    git("clone", ".", str(clone))
    for path in (*origin.glob("scripts/*"), *origin.glob("sample_graphs/*")):
        assert (clone / path.relative_to(origin)).read_bytes() == path.read_bytes(), path.name
