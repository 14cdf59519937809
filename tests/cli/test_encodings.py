"""Output in the encodings that Windows and bare containers give, in real processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from graphviz_core.cli.arguments import COMMANDS

ROOT = Path(__file__).parents[2]
CNN, BLOCK = (str(ROOT / "sample_graphs" / name) for name in ("cnn.pb", "transformer_block.pb"))
EVERY_COMMAND = [
    ["--help"],
    *([command, "--help"] for command in COMMANDS),
    ["inspect", CNN, "--dim", "batch=32", "--all"],
    ["fold", CNN, "--verify", "-o", "folded.pbtxt"],
    ["why", BLOCK],
    ["why", BLOCK, "attention/sizes/Shape"],
    ["diff", CNN, "folded.pbtxt", "--explain"],
    *(["export", CNN, "-o", f"cnn.{suffix}"] for suffix in ("html", "svg", "dot", "csv", "fl")),
    ["rules"],
    ["rules", "static-shape"],
    ["lessons"],
    ["lessons", "1", "-o", "lesson.html"],
]


# A file opened with the locale's encoding reads differently on Windows. The pipe to dot carries ASCII.
PROGRAM = """
import warnings
warnings.filterwarnings("error", category=EncodingWarning, module="graphviz_core(?!.view.layout.dot)")
from graphviz_core.cli import main
print([main(argv) for argv in {commands!a}])
"""


def run(commands, encoding, folder):
    command = [sys.executable, "-X", "warn_default_encoding", "-c", PROGRAM.format(commands=commands)]
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONPATH": str(ROOT)}
    ran = subprocess.run(command, env=environment, cwd=folder, capture_output=True, check=True)
    *lines, statuses = ran.stdout.decode(encoding).splitlines()
    return statuses, "\n".join(lines), ran.stderr.decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_every_command_works_and_is_legible(encoding, tmp_path):
    statuses, printed, complaints = run(EVERY_COMMAND, encoding, tmp_path)
    assert statuses == str([int("--explain" in argv) for argv in EVERY_COMMAND]), complaints
    assert "Mul -> Const" in printed
    assert " <- tokens" in printed
    assert "\\u" not in printed


def test_a_name_that_the_encoding_lacks_is_escaped(tmp_path):
    (tmp_path / "模é.fl").write_text("y = Const(1)")
    statuses, printed, complaints = run([["fold", "模é.fl"], ["fold", "型.fl"]], "cp1252", tmp_path)
    assert statuses == "[0, 2]"
    assert "\\u6a21é.fl" in printed
    assert "\\u578b.fl" in complaints
