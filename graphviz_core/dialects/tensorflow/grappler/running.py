"""Folding a graph with real Grappler, in a process of its own."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.running.child_engine import python_command
from graphviz_core.dialects.saving import save
from graphviz_core.dialects.tensorflow.runtime.confinement import STATELESS_DOORS
from graphviz_core.dialects.tensorflow.runtime.engine import ENVIRONMENT
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model

GRAPPLER_SCRIPT = Path(__file__).with_name("process.py")


def run_grappler(model: Model, fetches: Sequence[str], level: str) -> Model:
    _refuse_what_reaches_outside(model)
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.pb"), Path(folder, "after.pb")
        save(model, before)
        command = python_command(GRAPPLER_SCRIPT, str(before), str(after), level, *fetches)
        ran = subprocess.run(
            command,
            env={**os.environ, **ENVIRONMENT},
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
