"""Comparing a folding run with what real Grappler makes of the same graph."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.saving import save
from graphviz_core.dialects.tensorflow.confinement import STATELESS_DOORS
from graphviz_core.explain.diff.attribution import agree
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.history import History

GRAPPLER_SCRIPT = Path(__file__).parents[1] / "dialects" / "tensorflow" / "grappler" / "process.py"


@dataclass(frozen=True)
class Disagreement:
    name: str
    ours: Node | None  # `None` if it was removed
    theirs: Node | None


@dataclass(frozen=True)
class GrapplerComparison:
    level: str  # of real Grappler: "default" or "aggressive"
    theirs: Model
    disagreements: list[Disagreement]  # about the nodes of the original graph


def has_tensorflow() -> bool:
    return importlib.util.find_spec("tensorflow") is not None


def require_tensorflow() -> None:
    if not has_tensorflow():
        raise FoldlensError("This needs TensorFlow: pip install 'foldlens[tensorflow]'")


def tensorflow_command(script: Path, *arguments: str) -> list[str]:
    return [sys.executable, "-P", str(script), *arguments]


def tensorflow_environment() -> dict[str, str]:
    """Quiet, and with the plain CPU kernels, which give the same answers on every machine."""
    return {
        **os.environ,
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TF_ENABLE_ONEDNN_OPTS": "0",
        "CUDA_VISIBLE_DEVICES": "-1",
    }


def compare_with_tensorflow(history: History) -> GrapplerComparison:
    """`safe` trusts declared shapes, so its nearest counterpart is the aggressive level."""
    level = "default" if history.profile.name == "grappler" else "aggressive"
    theirs = run_grappler(history.model, history.fetches, level)
    original = history.model.main
    pairs = (
        Disagreement(name, history.result.main.get(name), theirs.main.get(name)) for name in original.nodes
    )
    return GrapplerComparison(
        level, theirs, [pair for pair in pairs if not agree(pair.ours, pair.theirs, history.model)]
    )


def run_grappler(model: Model, fetches: tuple[str, ...], level: str) -> Model:
    require_tensorflow()
    _refuse_what_reaches_outside(model)
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.pb"), Path(folder, "after.pb")
        save(model, before)
        command = tensorflow_command(GRAPPLER_SCRIPT, str(before), str(after), level, *fetches)
        ran = subprocess.run(
            command,
            env=tensorflow_environment(),
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if ran.returncode:
            last_words = ran.stderr.strip().rpartition("\n")[2] or f"exit status {ran.returncode}"
            raise FoldlensError(f"TensorFlow could not fold this graph: {last_words}")
        return load(after.read_bytes(), name="TensorFlow's result", as_saved=True)


def _refuse_what_reaches_outside(model: Model) -> None:
    """Grappler runs any op without state whose inputs come to be constants, and ReadFile is one."""
    for graph in (model.main, *(function.body for function in model.functions.values())):
        for node in graph:
            if node.op in STATELESS_DOORS:
                raise FoldlensError(
                    f"Grappler would run {node.op} at {node.name!r} if it could fold it, and that may reach "
                    "outside the graph. Put an input in its place with --input."
                )
