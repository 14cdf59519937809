"""The graphs that Grappler dumps after each pass, sorted into runs by their names and contents alone."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.files.contents import Choice
from graphviz_core.dialects.tensorflow.files.opening import open_unpacked
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.tensorflow.grappler.passes import CLOSING, pass_named, place_of
from graphviz_core.files.folders import Folder
from graphviz_core.files.reading import gunzipped
from graphviz_core.files.text import is_text
from graphviz_core.files.unpacking import Unpacked
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.recordings import OptimizerFailed, RealPass, Recording, Report, Snapshots
from graphviz_core.ir.wording import plural, short_name

# The number is an address, which a later run may have too. A name that is taken then gets a count.
DUMP = re.compile(
    r"(?P<when>before|after)_MetaOptimizer(_iteration_(?P<round>\d{1,4})(_(?P<pass>.+?))??)?"
    r"_(?P<address>\d{6,})(_(?P<count>\d{1,5}))?\.pb(txt)?(\.gz)?"
)
FIRST, LAST = -1, 1000  # the places of a round's own dumps among its passes


@dataclass(frozen=True, order=True)
class _Stage:
    round: float
    place: int
    name: str = ""  # of its pass, if it has one


START, END = _Stage(0, FIRST), _Stage(float("inf"), LAST, CLOSING)


@dataclass
class Run:
    """Grappler's work on one graph or function."""

    folder: Folder
    first: str
    nodes: frozenset[str]
    later: list[tuple[RealPass, str]] = field(default_factory=list)

    @cached_property
    def summary(self) -> str:
        example = short_name(max(sorted(self.nodes), key=len, default=""))
        return f"{plural(len(self.nodes), 'node')}, such as {example}"

    def open(self, path: str, data: bytes | None = None) -> Model:
        unpacked = Unpacked(gunzipped(self.folder[path]()) if data is None else data, path)
        return replace(open_unpacked(unpacked, Choice(as_saved=True)).model, name=posixpath.basename(path))

    def snapshots(self, report: Report) -> Snapshots:
        """Most passes change nothing, and then the graph is not read again."""
        data, model = b"", None
        for real_pass, path in self.later:
            report(f"Reading the graph after {real_pass.name}")
            try:
                earlier, data = data, gunzipped(self.folder[path]())
                model = model if model and data == earlier else self.open(path, data)
            except (FoldlensError, OSError) as error:
                raise OptimizerFailed(f"The dump after {real_pass.name} cannot be read: {error}") from None
            yield real_pass, model


def open_dumps(folder: Folder, wanted: str | None) -> Model | None:
    """The first graph of a run, with the later ones. Runs count from 1, which has the largest graph."""
    runs = {str(number): run for number, run in enumerate(find_runs(folder), 1)}
    if not runs:
        return None
    if wanted is not None and wanted not in runs:
        raise no_such("run", wanted, runs)
    run = runs.pop(wanted or "1")
    others = {name: other.summary for name, other in runs.items()}
    recording = Recording("Grappler", "TensorFlow’s own optimizer, from its dumps.", run.snapshots, others)
    first = run.open(run.first)
    # A dump does not say what was fetched, but Grappler keeps just that of the nodes that nothing reads.
    last = _node_names(folder, run.later[-1][1]) if run.later else run.nodes
    outputs = tuple(node.output() for node in first.main if node.name in last and _is_a_result(node, first))
    return replace(
        first, outputs=outputs, container="Grappler’s dumps, before the first pass", recording=recording
    )


def _is_a_result(node: Node, model: Model) -> bool:
    return not model.main.is_used(node.name) and not model.opset.traits(node).input


def find_runs(folder: Folder) -> list[Run]:
    """The largest graph first."""
    groups: defaultdict[tuple[str, str], list[tuple[_Stage, int, str]]] = defaultdict(list)
    for path in folder:
        if dump := DUMP.fullmatch(posixpath.basename(path)):
            groups[posixpath.dirname(path), dump["address"]].append(
                (_stage(dump), int(dump["count"] or 0), path)
            )
    runs = [run for _, dumps in sorted(groups.items()) for run in _runs_among(sorted(dumps), folder)]
    return sorted(runs, key=lambda run: -len(run.nodes))


def _stage(dump: re.Match[str]) -> _Stage:
    if dump["round"] is None:
        return END if dump["when"] == "after" else _Stage(-1, FIRST)
    if dump["pass"] is None:
        return _Stage(int(dump["round"]), FIRST if dump["when"] == "before" else LAST)
    name = re.split(r"(?<=^tfg_optimizer)", dump["pass"])[0]  # the rest lists MLIR's passes
    return _Stage(int(dump["round"]), place_of(name), name)


def _runs_among(dumps: list[tuple[_Stage, int, str]], folder: Folder) -> Iterator[Run]:
    """Not every run has every stage, so a stage's next dump is taken only if it can follow the last."""
    waiting: defaultdict[_Stage, deque[str]] = defaultdict(deque)
    for stage, _, path in dumps:
        waiting[stage].append(path)
    nodes_of = cache(lambda path: _node_names(folder, path))
    starts, run, nodes = waiting.pop(START, deque()), None, frozenset[str]()
    sequels = len(starts) - max((len(paths) for stage, paths in waiting.items() if stage.name), default=0)
    for first in starts:
        # After the functions, Grappler starts on its own result once more, for passes that it does not dump.
        is_sequel = run is not None and nodes_of(first) == nodes and sequels > 0
        sequels -= is_sequel
        nodes, round_ = nodes_of(first), 1
        if not is_sequel:
            yield (run := Run(folder, first, nodes))
        assert run is not None
        for stage, paths in waiting.items():
            if not paths or (is_sequel and stage.name):
                continue
            found = nodes_of(paths[0])
            if len(starts) > 1 and found and (found.isdisjoint(nodes) if stage.name else found != nodes):
                continue
            nodes, path = found, paths.popleft()
            if stage.name:
                round_ = round_ if stage == END else int(stage.round) + 1
                run.later.append((pass_named(stage.name, round_), path))


def _node_names(folder: Folder, path: str) -> frozenset[str]:
    with suppress(FoldlensError, OSError, DecodeError):
        data = gunzipped(folder[path]())
        if is_text(data):
            names = re.findall(rb'(?m)^node \{\s+name: "(.*)"', data)
            return frozenset(name.decode(errors="replace") for name in names)
        return frozenset(str(node.name) for node in message_class("GraphDef").FromString(data).node)
    return frozenset()
