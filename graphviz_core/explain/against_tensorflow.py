"""Comparing a folding run with what real Grappler makes of the same graph."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from graphviz_core.explain.attribution import agree
from graphviz_core.folding.history import History
from graphviz_core.formats.loading import load
from graphviz_core.formats.saving import save
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node

GRAPPLER_SCRIPT = Path(__file__).with_name("grappler_process.py")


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


def require_tensorflow() -> None:
    if importlib.util.find_spec("tensorflow") is None:
        raise FoldlensError(
            "Comparing with real Grappler needs TensorFlow: pip install 'foldlens[tensorflow]'"
        )


def compare_with_tensorflow(history: History) -> GrapplerComparison:
    """`safe` trusts declared shapes, so its nearest counterpart is the aggressive level."""
    level = "default" if history.profile.name == "grappler" else "aggressive"
    theirs = run_grappler(history.model, history.fetches, level)
    original = history.model.main
    pairs = (
        Disagreement(name, history.result.main.get(name), theirs.main.get(name)) for name in original.nodes
    )
    return GrapplerComparison(
        level, theirs, [pair for pair in pairs if not agree(pair.ours, pair.theirs, original)]
    )


def run_grappler(model: Model, fetches: tuple[str, ...], level: str) -> Model:
    require_tensorflow()
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.pb"), Path(folder, "after.pb")
        save(model, before)
        command = [sys.executable, "-P", str(GRAPPLER_SCRIPT), str(before), str(after), level, *fetches]
        quiet = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
        ran = subprocess.run(
            command, env=quiet, capture_output=True, text=True, errors="replace", check=False
        )
        if ran.returncode:
            last_words = ran.stderr.strip().rpartition("\n")[2] or f"exit status {ran.returncode}"
            raise FoldlensError(f"TensorFlow could not fold this graph: {last_words}")
        return load(after.read_bytes(), name="TensorFlow's result", as_saved=True)
