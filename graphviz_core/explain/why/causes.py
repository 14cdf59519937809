"""Following the blame for a missed rewrite upstream, to the nodes where it starts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from graphviz_core.analysis.shapes.small_values import is_small
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.origins import Origin, symbols_in
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.wording import short_name
from graphviz_core.rules.conditions import Condition

Kind = Literal[
    "input", "open-size", "open-rank", "data-size", "hidden", "variable", "stateful", "unknown-op",
    "control-flow", "refused", "unfused",
]  # fmt: skip


@dataclass(frozen=True)
class Cause:
    node: str
    kind: Kind
    reason: str
    symbol: Symbol | None = None  # the open size of an input, which `--dim` can set
    path: tuple[str, ...] = ()  # from the node that was asked about, upstream to this one


class CauseFinder:
    """Works on the main graph at one step, by default as folding left it."""

    def __init__(self, stages: Stages, step: int | None = None) -> None:
        self.stages = stages
        self.step = len(stages.history.steps) if step is None else step
        self.context = stages.history.records[None].context_at(self.step)
        self.graph = self.context.graph
        self.opset = self.context.opset

    def behind(self, node: Node, condition: Condition) -> Iterator[Cause]:
        """The root causes of a condition that did not hold, nearest first."""
        if condition.blame is None or condition.lacks is None:
            return
        if condition.lacks == "shape":
            causes: Iterable[Cause] = self.open_shape(condition.blame, condition.open_sizes)
        else:
            causes = self._varying(condition.blame.node)
        for cause in causes:
            yield replace(cause, path=tuple(dict.fromkeys((node.name, *cause.path))))

    def own_cause(self, node: Node) -> Cause | None:
        """Why the node would not be a constant even if all of its inputs were."""
        traits, dialect = self.opset.traits(node), self.stages.history.model.dialect
        if traits.input:
            return Cause(node.name, "input", "this input gets its value at run time")
        if traits.variable:
            return Cause(node.name, "variable", dialect.why_variable)
        if self.opset.signature(node.op) is None:
            return Cause(node.name, "unknown-op", f"foldlens does not know what {node.op} computes")
        if traits.delimits_loop or traits.merge:
            return Cause(
                node.name, "control-flow", f"the value of this {node.op} depends on a loop or a branch"
            )
        if not (traits.reads_variable or traits.gathers_variable or self.opset.is_pure(node)):
            return Cause(node.name, "stateful", dialect.why_stateful.format(op=node.op))
        return None

    def refusal(self, node: Node) -> Cause:
        """Why a node whose inputs are all constants has stayed."""
        history = self.stages.history
        evaluating = [rule for rule in history.model.dialect.rules.values() if rule.kind == "evaluates"]
        fitting = [rule for rule in evaluating if rule.is_for(node.op) and rule.is_about(node, self.opset)]
        rule = max(fitting, key=lambda rule: bool(rule.ops))  # one that is made for the op knows best
        tried = history.attempt(rule, node, self.step)
        if tried.fires:
            why = "another rewrite came first" if self.step < len(history.steps) else "folding stopped early"
            why = "the rule is turned off" if rule.name in history.disabled else why
            return Cause(node.name, "refused", f"{rule.name} would fold it, but {why}")
        failed = tried.conditions[-1]
        found = f": {failed.detail}" if failed.detail else ""
        return Cause(node.name, "refused", f"{rule.name} needs that {failed.text}{found}")

    def open_shape(self, ref: Ref, sizes: tuple[Size, ...] = (), *, paths: bool = True) -> list[Cause]:
        """Why the profile does not know the shape of this tensor, or at least these sizes of it."""
        fact, seen = self._fact(ref), self.context.known.output(ref)
        causes = []
        if self.stages.history.profile.imitates and _knows_more(fact, seen):
            causes.append(self._hidden(ref, fact))
        if fact.rank is None:
            if ref.node not in self.graph and ref.node not in self.stages.history.model.main:
                return [Cause(ref.node, "refused", "this node is not in the graph", path=(ref.node,))]
            return [*causes, *self._origins(self._way_to_an_original(ref), paths=paths)]
        axes = [axis for axis in range(seen.rank or 0) if seen.dims[axis] in sizes and seen.rank == fact.rank]
        for symbol in sorted(_symbols([fact.dims[axis] for axis in axes] or fact.dims)):
            path = self._path_of_symbol(ref, symbol) if paths else (symbol.node,)
            found = self._origins(path, paths=paths) if symbol.axis is None else []
            causes += found or [replace(self._birth(symbol), path=path)]
        return causes

    def is_constant(self, name: str) -> bool:
        return name in self.graph and self.opset.traits(self.graph[name]).constant

    def _varying(self, start: str) -> Iterator[Cause]:
        came_from: dict[str, str | None] = {start: None}
        pending = deque([start] if start in self.graph else [])
        while pending:
            node = self.graph[pending.popleft()]
            varying = [
                ref for ref in node.inputs if ref.node in self.graph and not self.is_constant(ref.node)
            ]
            causes: list[Cause] = []
            if cause := self.own_cause(node):
                causes = [cause]
            elif self.opset.traits(node).reads_only_shape:
                causes = [cause for ref in varying for cause in self.open_shape(ref)]
            elif varying:
                pending += [
                    name for name in dict.fromkeys(ref.node for ref in varying) if name not in came_from
                ]
                came_from |= {ref.node: node.name for ref in varying if ref.node not in came_from}
                continue
            for cause in causes or ([] if self.opset.traits(node).constant else [self.refusal(node)]):
                yield replace(cause, path=(*_path_to(node.name, came_from), *cause.path))

    def _birth(self, symbol: Symbol) -> Cause:
        if symbol.axis is not None:
            reason = f"axis {symbol.axis} of this input is left open ({symbol.text})"
            return Cause(symbol.node, "open-size", reason, symbol)
        node = self.stages.history.model.main.get(symbol.node)
        owner = f"this {node.op}" if node else "this node in a function"
        return Cause(
            symbol.node, "data-size", f"a size of {owner} is not known before it runs ({symbol.text})"
        )

    def _origins(self, way: tuple[str, ...], *, paths: bool) -> list[Cause]:
        """What keeps the shape of the last node on this way open."""
        origins, name = self.stages.origins, way[-1]
        return [
            replace(self._cause_at(origin), path=(*way[:-1], *origins.path(name, origin)) if paths else ())
            for origin in origins.of(name)
        ]

    def _cause_at(self, origin: Origin) -> Cause:
        if isinstance(origin, Symbol):
            return self._birth(origin)
        node, outputs = self.stages.history.model.main[origin], self.stages.outputs(origin, 0)
        is_unranked = any(fact.rank is None for fact in outputs)
        if self.opset.traits(node).input and is_unranked:
            return Cause(origin, "open-rank", "this input declares no shape")
        own, only_value = self.own_cause(node), all(is_static(fact.shape) for fact in outputs)
        if own and (only_value or own.kind == "unknown-op"):
            return own
        if is_unranked:
            return Cause(origin, "data-size", f"the rank of this {node.op} cannot be inferred")
        if born := sorted(symbol for fact in outputs for symbol in symbols_in(fact) if symbol.node == origin):
            return self._birth(born[0])
        what = "the value" if only_value else "a size"
        return Cause(origin, "data-size", f"{what} of this {node.op} is not known before it runs")

    def _way_to_an_original(self, ref: Ref) -> tuple[str, ...]:
        """From a tensor of unknown rank, which folding may have added, to one that the graph came with."""
        original = self.stages.history.model.main
        if ref.node in original:
            return (ref.node,)
        way = self._climb(ref.node, lambda source: self._fact(source).rank is None, self.graph.get)
        return next((way[: index + 1] for index, name in enumerate(way) if name in original), way)

    def _hidden(self, ref: Ref, fact: Fact) -> Cause:
        """The imitated optimizer inferred the original graph, so that is where its knowledge falls behind."""
        original, ours = self.stages.history.model.main, self.stages.inspection.inference
        path = self._climb(
            ref.node,
            lambda source: _knows_more(ours.fact(source), self.context.known.output(source)),
            original.get,
        )
        node = original.get(path[-1])
        if node is None:
            how = "it added this node after inferring shapes"
        elif self.opset.traits(node).input:
            how = "at its default level it ignores the shape that this input declares"
        elif any(
            output.value is not None or output.elements is not None for output in ours.outputs[node.name]
        ):
            how = f"it does not follow values through this {node.op}"
        else:
            how = f"it infers less for this {node.op}"
        optimizer = self.stages.history.profile.imitates
        reason = f"{short_name(ref.short)} is {fact}, but {optimizer} cannot see it: {how}"
        return Cause(path[-1], "hidden", reason, path=path)

    def _climb(
        self, start: str, follows: Callable[[Ref], bool], get: Callable[[str], Node | None]
    ) -> tuple[str, ...]:
        """Go up through the first input that `follows` for as long as there is one."""
        path = {start: None}
        node = get(start)
        while node:
            names = [
                ref.node for ref in node.inputs if ref.node not in path and get(ref.node) and follows(ref)
            ]
            path |= dict.fromkeys(names[:1])
            node = get(names[0]) if names else None
        return tuple(path)

    def _path_of_symbol(self, start: Ref, symbol: Symbol) -> tuple[str, ...]:
        """The shortest way up to where it was born, through tensors whose shape or value holds it."""
        came_from: dict[str, str | None] = {start.node: None}
        pending = deque([start.node])
        while pending and symbol.node not in came_from:
            node = self.graph.get(pending.popleft())
            for ref in node.inputs if node else ():
                if ref.node not in came_from and symbol in symbols_in(self._fact(ref)):
                    came_from[ref.node] = node.name if node else None
                    pending.append(ref.node)
        return _path_to(symbol.node, came_from) if symbol.node in came_from else (start.node, symbol.node)

    def _fact(self, ref: Ref) -> Fact:
        return self.stages.fact(ref, self.step if ref.node in self.graph else 0)


def _path_to(name: str, came_from: dict[str, str | None]) -> tuple[str, ...]:
    path = [name]
    while (earlier := came_from[path[-1]]) is not None:
        path.append(earlier)
    return tuple(reversed(path))


def _symbols(sizes: Iterable[object]) -> set[Symbol]:
    return {symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols}


def _knows_more(ours: Fact, theirs: Fact) -> bool:
    if ours.rank is None or theirs.rank is None:
        return ours.rank is not None
    pairs = [
        *zip(ours.dims, theirs.dims, strict=False),
        *zip(_elements(ours), _elements(theirs), strict=False),
    ]
    return any(isinstance(mine, int) and not isinstance(other, int) for mine, other in pairs)


def _elements(fact: Fact) -> tuple[Size | None, ...]:
    return fact.as_sizes() if fact.dtype.is_integer and is_small(fact.shape) else ()
