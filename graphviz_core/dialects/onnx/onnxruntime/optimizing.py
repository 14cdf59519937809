"""Getting the graph after each of ONNX Runtime's passes, by turning them on one after the other.

A normal session logs which passes changed the model. The graph after one of them is what a session saves
that has only this pass and the earlier ones. So the last graph is that of a normal session.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.onnx.files.external import ExternalData
from graphviz_core.dialects.onnx.onnxruntime.confinement import is_confined
from graphviz_core.dialects.onnx.onnxruntime.engine import MODEL_FILE, OnnxRuntimeEngine, write_copy
from graphviz_core.dialects.onnx.onnxruntime.passes import BUNDLES, LOADING, pass_named
from graphviz_core.dialects.running.child_process import ChildProcess
from graphviz_core.dialects.running.runtime import SECONDS_TO_OPTIMIZE
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.recordings import OptimizerFailed, Recording, Report, Snapshots
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import clipped

TITLE = OnnxRuntimeEngine.title
LOGGED_PASS = re.compile(r"GraphTransformer (\S+) modified: ([01])")


def record_optimizer(model: Model, level: str) -> Recording:
    nodes = [
        node for graph in (model.main, *(each.body for each in model.functions.values())) for node in graph
    ]
    for node in nodes:
        if not is_confined(node.op) and node.op not in model.functions:
            raise FoldlensError(
                f"{node.op} at {node.name!r} may reach outside the graph, so {TITLE} is not given it. "
                "Cut it off with --input or --fetch."
            )

    # With the weights apart, those of one graph can be let go of. But then it saves subgraphs wrongly.
    data_file = "" if model.functions else "optimized.data"

    def snapshots(report: Report) -> Snapshots:
        child = ChildProcess(TITLE, OnnxRuntimeEngine.loader, OnnxRuntimeEngine.environment)
        with TemporaryDirectory(prefix="foldlens-", ignore_cleanup_errors=True) as folder, closing(child):
            write_copy(model, Path(folder), lambda proto: proto)
            yield from _Sessions(child, Path(folder), level, data_file).snapshots(
                {node.op for node in nodes}, report
            )

    return Recording(
        TITLE,
        f"ONNX Runtime’s own optimizer at its level “{level}”, for this CPU.",
        snapshots,
        is_live=True,
        level=level,
    )


class _Sessions:
    def __init__(self, child: ChildProcess, folder: Path, level: str, data_file: str) -> None:
        self._child, self._folder, self._level, self._data_file = child, folder, level, data_file
        self._saved, self._log = folder / "optimized.onnx", folder / "log.txt"

    def snapshots(self, ops: Collection[str], report: Report) -> Snapshots:
        report(f"Running {TITLE}")
        failure = self._optimize(())
        logged = self._logged()
        if failure and not logged:
            raise OptimizerFailed(f"{failure}.")
        failure = failure and f"{failure}, after its pass {logged[-1][0]}."
        fired = dict.fromkeys(name for name, has_changed in logged if has_changed)
        stages = [LOADING, *(stage for name in fired for stage in _stages(name, ops))]
        # A pass that the log lacks cannot be named, so where the session failed, the later ones stay on.
        disabled = {name for name, _ in logged} | {rule for name in fired for rule in BUNDLES.get(name, ())}
        repeats, saved = 0, b""
        for place, name in enumerate(stages, 1):
            report(f"Pass {place} of {len(stages)}: {name}")
            bundle = next((bundle for bundle in fired if name in BUNDLES.get(bundle, ())), name)
            disabled -= {name, bundle, *BUNDLES.get(name, ())}
            is_last = place == len(stages) and not failure
            if trouble := self._optimize(() if is_last else disabled):
                raise OptimizerFailed(failure or f"{trouble}, with the passes up to {name}.")
            changing = [each for each, has_changed in self._logged() if has_changed]
            earlier, repeats = repeats, len(changing) - len(set(changing))
            later = changing[changing.index(bundle) :] if bundle in changing and repeats > earlier else []
            before, saved = saved, self._saved.read_bytes()
            if saved != before or (name in fired and name not in BUNDLES):
                yield (
                    pass_named(name, [each for each in dict.fromkeys(later) if each != bundle]),
                    self._read(),
                )
        if failure:
            raise OptimizerFailed(failure)

    def _optimize(self, disabled: Collection[str]) -> str | None:
        """What went wrong, if anything."""
        paths = map(str, (self._folder / MODEL_FILE, self._saved, self._log))
        try:
            reason = self._child.ask(
                SECONDS_TO_OPTIMIZE, "call", "optimize", *paths, self._data_file, self._level, list(disabled)
            )
        except FoldlensError as error:
            return str(error)
        return f"{TITLE} refused this model: {clipped(reason, 400).rstrip('.')}" if reason else None

    def _logged(self) -> list[tuple[str, bool]]:
        log = self._log.read_bytes().replace(b"\0", b"") if self._log.exists() else b""  # UTF-16 on Windows
        return [(name, flag == "1") for name, flag in LOGGED_PASS.findall(log.decode(errors="replace"))]

    def _read(self) -> Model:
        """With its weights, since the next session writes over them."""
        model = load(self._saved, name=f"{TITLE}’s result", as_saved=True)
        functions = {
            name: replace(function, body=Graph.of(map(_in_memory, function.body)))
            for name, function in model.functions.items()
        }
        return replace(model, main=Graph.of(map(_in_memory, model.main)), functions=functions)


def _stages(name: str, ops: Collection[str]) -> Iterator[str]:
    """The rules of a bundle that may apply, and then the bundle itself for any others."""
    yield from (
        rule
        for rule, (targets, _) in BUNDLES.get(name, {}).items()
        if any(op in ops for op in targets.split())
    )
    yield name


def _in_memory(node: Node) -> Node:
    value = node.attrs.get("value")
    if not isinstance(value, Tensor) or not isinstance(value.source, ExternalData):
        return node
    return replace(node, attrs={**node.attrs, "value": Tensor.of(value.array.copy(), value.dtype)})
