"""The layers that serve every dialect ask for traits, and a dialect is imported only when it is needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import graphviz_core
from graphviz_core.dialects import DIALECTS, dialect_named

PACKAGE = Path(graphviz_core.__file__).parent
NEUTRAL = [
    path for path in sorted(PACKAGE.rglob("*.py")) if not set(DIALECTS) & set(path.relative_to(PACKAGE).parts)
]
OPS = {op for name in DIALECTS for op in dialect_named(name).opset().op_names()} | {"_Arg", "_Retval"}
OPS -= {"B", "None"}  # TensorFlow registers these for its own tests
# They are also headings and names of types, so they count only where something is compared with them.
PLAIN_WORDS = {"Shape", "Size", "Fact", "Input", "Result", "Range", "Constant", "Affine"}


def op_names_in(source):
    """Strings that are an op's name or a list of them. A rule's examples are graphs, and so are neither."""
    tree = ast.parse(source)
    compared = {part for node in ast.walk(tree) if isinstance(node, ast.Compare) for part in ast.walk(node)}
    found = []
    for node in ast.walk(tree):
        words = (
            set(node.value.split())
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
            else set()
        )
        if words and words <= OPS and (node in compared or not words <= PLAIN_WORDS):
            found += sorted(words)
    return found


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('node.op == "Shape"', ["Shape"]),
        ('POOLS = "MaxPool AveragePool".split()', ["AveragePool", "MaxPool"]),
        ('table(["Name", "Shape"], example="y = Relu(x)")', []),
    ],
)
def test_op_names_are_told_from_words(source, names):
    assert op_names_in(source) == names


def test_no_neutral_file_names_an_op():
    found = {str(path.relative_to(PACKAGE)): op_names_in(path.read_text("utf-8")) for path in NEUTRAL}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("sample", "others"),
    [
        ("cnn.pb", ["onnx", "graphviz_core.dialects.onnx"]),
        ("cnn.onnx", ["graphviz_core.dialects.tensorflow"]),
    ],
)
def test_folding_a_file_imports_only_its_own_dialect(sample, others):
    code = "import sys; from graphviz_core.cli import main; main(['fold', sys.argv[1]]); print(*sys.modules)"
    path = PACKAGE.parent / "sample_graphs" / sample
    modules = subprocess.run(
        [sys.executable, "-c", code, path], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "graphviz_core.rewriting.driver" in modules
    assert not {*others, "tensorflow", "onnxruntime"} & set(modules)
