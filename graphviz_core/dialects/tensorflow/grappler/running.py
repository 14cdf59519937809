"""Running real Grappler, in a process of its own: its constant folding alone, or every pass."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.running.child_process import ChildProcess
from graphviz_core.dialects.running.runtime import SECONDS_TO_OPTIMIZE
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.grappler.dumps import find_runs
from graphviz_core.dialects.tensorflow.runtime.confinement import STATELESS_DOORS
from graphviz_core.dialects.tensorflow.runtime.engine import ENVIRONMENT
from graphviz_core.files.folders import on_disk
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.recordings import OptimizerFailed, Recording, Report, Snapshots
from graphviz_core.ir.wording import clipped

GRAPPLER_SCRIPT = Path(__file__).with_name("process.py")
# oneDNN is left as the user has it, since it decides which fusions there are.
DUMPING = {"TF_CPP_VMODULE": "meta_optimizer=4", "TF_DUMP_GRAPH_FMT": "BIN", "CUDA_VISIBLE_DEVICES": "-1"}


def run_grappler(model: Model, fetches: Sequence[str], level: str) -> Model:
    _refuse_what_reaches_outside(model)
    folded = _call("fold_constants", ENVIRONMENT, model, list(fetches), level)
    return load(folded, name="TensorFlow's result", as_saved=True)


def record_grappler(model: Model, fetches: Sequence[str]) -> Recording:
    _refuse_what_reaches_outside(model)

    def snapshots(report: Report) -> Snapshots:
        report("Running Grappler")
        with TemporaryDirectory(prefix="foldlens-", ignore_cleanup_errors=True) as folder:
            failure = None
            try:
                _call("run_every_pass", DUMPING | {"TF_DUMP_GRAPH_PREFIX": folder}, model, list(fetches))
            except FoldlensError as error:
                failure = str(error)
            for run in find_runs(on_disk(Path(folder)))[:1]:  # the others are on its functions
                yield from run.snapshots(report)
            if failure:
                raise OptimizerFailed(f"{failure}.")

    return Recording(
        "Grappler",
        "TensorFlow’s own optimizer, with its default passes, for this CPU.",
        snapshots,
        is_live=True,
    )


def _call(function: str, environment: Mapping[str, str], model: Model, *arguments: object) -> bytes:
    with closing(ChildProcess("Grappler", GRAPPLER_SCRIPT, environment)) as child:
        answer: bytes | str = child.ask(
            SECONDS_TO_OPTIMIZE, "call", function, serialize(model, "graph.pb"), *arguments
        )
    if isinstance(answer, str):
        raise FoldlensError(f"Grappler refused this graph: {clipped(answer, 400).rstrip('.')}")
    return answer


def _refuse_what_reaches_outside(model: Model) -> None:
    """Grappler runs any op without state whose inputs come to be constants, and ReadFile is one."""
    for graph in (model.main, *(function.body for function in model.functions.values())):
        for node in graph:
            if node.op in STATELESS_DOORS:
                raise FoldlensError(
                    f"Grappler would run {node.op} at {node.name!r} if it could fold it, and that may reach "
                    "outside the graph. Put an input in its place with --input."
                )
