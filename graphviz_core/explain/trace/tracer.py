"""From the graph after each pass to steps on one timeline."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import cache

from graphviz_core.analysis.structure.fetches import default_fetches, with_results
from graphviz_core.explain.diff.matching import paired_outputs
from graphviz_core.explain.diff.stored_weights import compare_weights
from graphviz_core.explain.trace.aligning import Alignment
from graphviz_core.explain.trace.describing import describe
from graphviz_core.explain.trace.history import Trace, TracedPass, TracedStep
from graphviz_core.explain.trace.our_rules import profile_for, rule_behind
from graphviz_core.explain.trace.splitting import Change, Splitter, is_rewritten
from graphviz_core.ir.calls import reachable_functions
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.recordings import OptimizerFailed, RealPass, Recording, Report
from graphviz_core.rewriting.commit import Changes
from graphviz_core.rewriting.graph_rewriter import Stop
from graphviz_core.rewriting.record import Record
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rewriting.working_graph import WorkingGraph

NO_ATTRIBUTES: Mapping[str, object] = {}


def trace(
    model: Model,
    fetches: Sequence[str],
    recording: Recording,
    stop_after: int | None = None,
    report: Report = lambda remark: None,
) -> Trace:
    """An optimizer that fails before its first pass is a refusal, and later a trace with a `failure`."""
    tracer = _Tracer(with_results(replace(model, recording=None), fetches), fetches, recording, stop_after)
    failure, is_complete = None, False
    try:
        with suppress(Stop), closing(recording.snapshots(report)) as snapshots:
            for real_pass, later in snapshots:
                tracer.follow(real_pass, later)
            is_complete = True
    except OptimizerFailed as error:
        if not tracer.passes:
            raise
        failure = str(error)
    return Trace(
        tracer.model,
        tracer.profile,
        tuple(fetches),
        (),
        tracer.steps,
        tracer.records,
        is_complete,
        passes=tracer.passes,
        results=tracer.results,
        aliases=tracer.aliases,
        recording=recording,
        failure=failure,
    )


class _Tracer:
    def __init__(
        self, first: Model, fetches: Sequence[str], recording: Recording, stop_after: int | None
    ) -> None:
        self.library = dict(first.functions)  # and each function that a pass adds, as it first was
        self.model = replace(first, functions=self.library)
        self.profile = profile_for(recording, first)
        self.steps: list[Step] = []
        self.passes: list[TracedPass] = []
        self.aliases: dict[str, str] = {}
        self._stop_after = stop_after
        self._opset = first.dialect.opset(self.model)
        self.records: dict[str | None, Record] = {
            None: Record.start(first.main, self._opset, self.profile, fetches, {}, ())
        }
        self._previous = first
        self._real_results = {ref: ref for ref in first.outputs or map(Ref, fetches)}
        self.results: list[tuple[int, Mapping[Ref, Ref]]] = [(0, self._real_results)]
        self._function_names = {name: name for name in first.functions}  # from the optimizer's to ours
        self._graphs: dict[str | None, WorkingGraph] = {}
        self._alignments: dict[str | None, Alignment] = {}
        # While a pass is split, each result has a reader of its own, and so is redirected as any tensor is.
        self._readers = {f"\0{place}": ref for place, ref in enumerate(self._real_results)}
        self._reader = cache(
            lambda name, ref: Node(name, self._opset.identity_op, (ref,), attrs=NO_ATTRIBUTES)
        )

    def follow(self, real_pass: RealPass, later: Model) -> None:
        if later.dialect is not self.model.dialect:
            kinds = (
                f"{self.model.name} is {self.model.dialect.title} and {later.name} is {later.dialect.title}"
            )
            raise FoldlensError(f"The graphs of a trace must be of one kind, but {kinds}.")
        first = len(self.steps) + 1
        try:
            if later is not self._previous:
                self._follow_functions(real_pass, reachable_functions(later).values())
                self._follow_main(real_pass, later)
        finally:
            steps = range(first, len(self.steps) + 1)
            self.passes.append(TracedPass(**asdict(real_pass), steps=steps, file=later.source))
        self._previous = later

    def _follow_functions(self, real_pass: RealPass, functions: Iterable[Function]) -> None:
        """One with other arguments or results counts as a new function, and so changes its callers."""
        unused, kept, new = Names(self.library), [], []
        for function in functions:
            old = self.library.get(self._function_names.get(function.name, ""))
            if old and _interface(old) == _interface(function):
                kept.append(function)
            else:
                self._function_names[function.name] = unused.fresh(function.name)
                new.append(function)
        for function in new:
            name = self._function_names[function.name]
            body = Alignment(function.body, self._opset).graph(Graph({}), self._renamed_functions, ())
            self.library[name] = replace(function, name=name, body=body)
        for function in kept:
            name = self._function_names[function.name]
            graph, alignment = self._state(name)
            alignment.advance(function.body, {})
            target = alignment.graph(graph, self._renamed_functions, ())
            for change in Splitter(graph, target, alignment.moved, self._opset).changes():
                self._take_step(real_pass, change, name)

    def _follow_main(self, real_pass: RealPass, later: Model) -> None:
        graph, alignment = self._state(None)
        outputs = paired_outputs(self._previous, later)
        alignment.advance(later.main, outputs)
        if changed := compare_weights(self._previous, later, alignment.partners).changes:
            raise FoldlensError(
                f"{later.name} stores another value for {min(changed)!r}. "
                "Add --freeze, so that the weights are part of the graphs."
            )
        self._real_results = self._results_in(later, outputs, alignment.partners)
        self._note_aliases(alignment)
        target = alignment.graph(graph, self._renamed_functions, self._real_results.values())
        results = {first: alignment.ref(ref) for first, ref in self._real_results.items()}
        sides = self._with_readers(graph, self.results[-1][1]), self._with_readers(target, results)
        for change in Splitter(*sides, alignment.moved, self._opset).changes():
            self._take_step(real_pass, self._without_readers(change), None)

    def _results_in(
        self, later: Model, outputs: Mapping[Ref, Ref], partners: Mapping[str, str]
    ) -> dict[Ref, Ref]:
        """By the outputs' names, or else by the nodes. Failing that, two lone results are counterparts."""
        names = {old: new for new, old in partners.items()}
        found = {
            first: outputs.get(ref) or Ref(names[ref.node], ref.port)
            for first, ref in self._real_results.items()
            if ref in outputs or ref.node in names
        }
        if not found and len(self._real_results) == 1 and len(ends := default_fetches(later)) == 1:
            return dict.fromkeys(self._real_results, Ref(ends[0]))
        return found

    def _with_readers(self, graph: Graph, results: Mapping[Ref, Ref]) -> Graph:
        readers = [
            self._reader(name, results[first]) for name, first in self._readers.items() if first in results
        ]
        return Graph.of([*graph, *readers])

    def _without_readers(self, change: Change) -> Change:
        """It notes where the results are from this step on."""
        readers = {self._readers[name]: node for name, node in change.nodes.items() if name in self._readers}
        nodes = {name: node for name, node in change.nodes.items() if name not in self._readers}
        if not readers:
            return change
        before = self.results[-1][1]
        moved = {first: node.inputs[0] for first, node in readers.items() if node}
        results = {first: ref for first, ref in before.items() if first not in readers} | moved
        self.results.append((len(self.steps) + 1, results))
        subject = self._readers.get(change.node)
        name = (moved.get(subject) or before[subject]).node if subject else change.node
        return replace(change, node=name, nodes=nodes or {name: self._graphs[None][name]})

    def _take_step(self, real_pass: RealPass, change: Change, function: str | None) -> None:
        if len(self.steps) == self._stop_after:
            raise Stop
        if function is not None and function not in self.records:
            body, results = self.library[function].body, self.library[function].results
            self.records[function] = Record.start(body, self._opset, self.profile, results, {}, ())
        graph, record, index = self._graphs[function], self.records[function], len(self.steps) + 1
        (context,), (facts,) = record.contexts.values(), record.facts.values()
        description = describe(change, graph, self._opset)
        rule = rule_behind(change, graph, replace(context, graph=graph), self.profile)
        before = {name: graph.get(name) for name in change.nodes}
        written = [name for name, node in change.nodes.items() if node]
        for name, node in change.nodes.items():
            graph.put(name, node)
            record.timeline.record(index, name, node)
        # What is known of a value stays, if it is now made by an op of which nothing is known.
        regrouped = [
            name
            for name in written
            if (old := before[name]) and (is_rewritten(old, graph[name]) or name == change.node)
            if self._opset.signature(graph[name].op)
        ]
        facts.note(index, graph, Changes(before, regrouped))
        self.steps.append(
            TracedStep(
                index=index,
                rule=rule.name if rule else None,
                pass_name=real_pass.name,
                node=change.node,
                caution=None,
                added=tuple(name for name in written if before[name] is None),
                removed=tuple(name for name in before if name not in graph),
                changed=tuple(name for name in written if before[name]),
                regrouped=tuple(regrouped),
                round=real_pass.round,
                function=function,
                written=tuple(written),
                **description._asdict(),
            )
        )

    def _state(self, function: str | None) -> tuple[WorkingGraph, Alignment]:
        if function not in self._graphs:
            first = self.model.main if function is None else self.library[function].body
            self._graphs[function], self._alignments[function] = (
                WorkingGraph(first),
                Alignment(first, self._opset),
            )
        return self._graphs[function], self._alignments[function]

    def _note_aliases(self, alignment: Alignment) -> None:
        for node in alignment.real:
            name = alignment.names[node.name]
            for alias in {node.name, self._opset.value_name(node, 0)} - {name}:
                self.aliases.setdefault(alias, name)

    @property
    def _renamed_functions(self) -> dict[str, str]:
        return {real: name for real, name in self._function_names.items() if real != name}


def _interface(function: Function) -> object:
    return function.arguments, function.results, function.control_results
