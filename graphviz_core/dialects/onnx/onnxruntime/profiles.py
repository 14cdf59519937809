"""Reading the JSON file that ONNX Runtime writes with `enable_profiling`. That takes no runtime."""

import json
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from onnx import ModelProto

from graphviz_core.dialects.onnx.onnxruntime.labels import Entry, Label, Match, entries_of, match_labels
from graphviz_core.dialects.running.kernels import Kernel, Run
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model

SUFFIX = "_kernel_time"
RUN_SUBGRAPHS = frozenset({"If", "Loop", "Scan", "SequenceMap", "BeamSearch", "GreedySearch", "Sampling"})
NO_PROFILE = "it is not the JSON that ONNX Runtime writes with `enable_profiling`, or it is cut off"


@dataclass
class _Event:
    label: Label
    thread: int
    start: float  # in microseconds
    duration: float
    shapes: list[tuple[int, ...] | None]  # of the first input and the first output
    inner: list["_Event"] = field(default_factory=list)


def read_profile(data: bytes, model: Model, given: ModelProto, inlined: ModelProto) -> list[Run]:
    """`entries_of` explains the two protos."""
    try:
        runs = _runs(json.loads(data))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise FoldlensError(NO_PROFILE) from None
    reader, main = _Reader(), entries_of(model, given, inlined)
    return [list(reader.kernels(run, [main], None)) for run in runs]


def _runs(records: list[dict[str, Any]]) -> list[list[_Event]]:
    """An event is written when it ends, so those of a subgraph come just before that of its node."""
    starts: dict[int | None, list[tuple[float, int]]] = defaultdict(list)  # by thread, and of all
    for start, thread in sorted((each["ts"], each["tid"]) for each in records if each["name"] == "model_run"):
        starts[thread].append((start, thread))
        starts[None].append((start, thread))
    runs: dict[object, list[_Event]] = defaultdict(list)
    for event in (
        _event(each) for each in records if each["cat"] == "Node" and each["name"].endswith(SUFFIX)
    ):
        own = starts.get(event.thread) or starts[None] or [(0, 0)]  # several threads may run the session
        run = runs[own[max(bisect_right(own, (event.start, math.inf)) - 1, 0)]]
        while event.label.op in RUN_SUBGRAPHS and run and _is_inside(run[-1], event):
            event.inner.append(run.pop())
        run.append(event)
    return list(runs.values())


def _event(record: dict[str, Any]) -> _Event:
    args, duration = record["args"], float(record["dur"])
    if not 0 <= duration < 1e15:
        raise ValueError(duration)
    number = int(args.get("node_index", args.get("graph_index", -1)))
    label = Label(record["name"].removesuffix(SUFFIX), str(args["op_name"]), number)
    shapes = [_first_shape(args.get(f"{side}_type_shape")) for side in ("input", "output")]
    return _Event(label, record.get("tid", 0), float(record["ts"]), duration, shapes)


def _first_shape(typed: list[dict[str, list[int]]] | None) -> tuple[int, ...] | None:
    return next((tuple(map(int, shape)) for shape in typed[0].values()), None) if typed else None


def _is_inside(inner: _Event, outer: _Event) -> bool:
    return inner.thread == outer.thread and inner.start >= outer.start and inner.label != outer.label


class _Reader:
    def __init__(self) -> None:
        self._matches: dict[tuple[Entry | None, frozenset[Label]], dict[Label, Match]] = {}

    def kernels(
        self, events: Sequence[_Event], graphs: Sequence[Sequence[Entry]], owner: Entry | None
    ) -> Iterator[Kernel]:
        """The events are of one of these graphs. What cannot be placed inside a node counts for that node."""
        key = owner, frozenset(event.label for event in events)
        if key not in self._matches:
            first, second, *_ = sorted(
                [*(match_labels(key[1], graph) for graph in graphs), {}, {}], key=len, reverse=True
            )
            self._matches[key] = first if len(first) > len(second) else {}  # two branches may look alike
        for event in events:
            name, op, _ = event.label
            seconds = max(event.duration - sum(inner.duration for inner in event.inner), 0) / 1e6
            match = self._matches[key].get(event.label)
            if match and match.entry.site:
                entry, is_renamed = match
                yield Kernel(name, op, seconds, entry.site, entry.is_part, is_renamed, *event.shapes)
                yield from self.kernels(event.inner, entry.subgraphs, entry)
            else:
                yield Kernel(name, op, event.duration / 1e6, owner.site if owner else None, is_part=True)
