"""Comparing the outcomes of two graphs, and keeping count of what has really been compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphviz_core.analysis.interpreter.execution import Failure, Token
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.analysis.structure.frames import place_of
from graphviz_core.dialects.running.engine import Outcome
from graphviz_core.dialects.running.program import Program
from graphviz_core.explain.closeness import Gap, gap_between
from graphviz_core.explain.verify.programs import DONE
from graphviz_core.explain.verify.trials import Trial
from graphviz_core.explain.verify.verdict import Finding
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import plural
from graphviz_core.ops.handles import box_of

FEED_IT = "Give real inputs with --feed"
EMPTY = Tensor.of(np.empty(0))


@dataclass(frozen=True)
class Pair:
    """One result of one trial, from both graphs."""

    tensor: Ref
    before: Token
    after: Token
    initial: Tensor | None = None  # of a variable

    @property
    def is_comparable(self) -> bool:
        """Where the first graph fails, nothing is promised. Where only the second does, that is a change."""
        is_beyond_the_engine = isinstance(self.after, Failure) and not self.after.is_rejection
        return not isinstance(self.before, Failure) and not is_beyond_the_engine

    @cached_property
    def gap(self) -> Gap:
        if not self.is_comparable or self.before is self.after:
            return Gap("same")
        if isinstance(self.before, Tensor) and isinstance(self.after, Tensor):
            return gap_between(self.before, self.after, self.initial)
        return Gap("changed")

    @property
    def is_changed(self) -> bool:
        return self.gap.verdict == "changed"

    def finding(self, trial: Trial, model: Model) -> Finding:
        tensor = Ref(self.tensor.node.removesuffix(DONE), self.tensor.port)
        name = model.tensor_name(tensor) if tensor.node in model.main else tensor.short
        return Finding(
            self.gap.verdict,
            trial,
            tensor,
            name,
            _or_why_not(self.before),
            _or_why_not(self.after),
            self.gap.index,
        )


def pairs_of(first: Program, before: Outcome, second: Program, after: Outcome) -> Iterator[Pair]:
    for tensor, result in before.results.items():
        if tensor in after.results:
            yield _pair(tensor, result, after.results[tensor])
    if len(before.failures) != len(after.failures):  # one of them has left out some writes
        return
    for name in before.written | after.written:
        initial = first.variables.get(name) or second.variables[name]
        new = after.written.get(name) or second.variables.get(name, initial)
        yield Pair(Ref(name), before.written.get(name, initial), new, initial)


def _pair(tensor: Ref, before: Token, after: Token) -> Pair:
    """Of two containers, the elements that differ most stand for the whole."""
    old, new = _elements(before), _elements(after)
    if old is None and new is None:
        return Pair(tensor, before, after)
    if old is None or new is None or len(old) != len(new):
        return Pair(tensor, _outline(before), _outline(after))
    pairs = [_pair(tensor, *both) for both in zip(old, new, strict=True)] or [Pair(tensor, EMPTY, EMPTY)]
    return max(pairs, key=lambda pair: (pair.is_changed, pair.gap.verdict != "same"))


def _elements(token: Token) -> list[Tensor] | None:
    return box_of(token).tensors if isinstance(token, Tensor) and token.dtype.kind == "handle" else None


def _outline(token: Token) -> Token:
    elements = _elements(token)
    return token if elements is None else Tensor.of(plural(len(elements), "tensor").encode(), STRING)


@dataclass
class Tally:
    """A result counts as compared once a trial has given it a value that could have shown a difference."""

    inference: Inference  # of the first graph
    made_up: set[str]  # the nodes that depend on values that foldlens chose
    trials: int = 0
    compared: dict[Ref, None] = field(default_factory=dict)
    missed: dict[Ref, str] = field(default_factory=dict)  # why the first trial told nothing
    skipped: dict[Ref, str] = field(default_factory=dict)  # the first graph ran, and the second could not

    @property
    def unchecked(self) -> dict[Ref, str]:
        return {
            tensor: why for tensor, why in self.missed.items() if tensor not in self.compared
        } | self.skipped

    def count(self, pairs: list[Pair]) -> None:
        self.trials += any(pair.is_comparable for pair in pairs)
        for pair in pairs:
            if isinstance(pair.before, Failure):
                self.missed.setdefault(pair.tensor, self._in_words(pair.before, pair.tensor))
            elif isinstance(pair.after, Failure) and not pair.is_comparable:
                self.skipped[pair.tensor] = f"in the second graph, {self._in_words(pair.after, pair.tensor)}"
            elif state := self._blank_state(pair):
                self.missed.setdefault(
                    pair.tensor, f"it was {state} on every set of inputs that ran. {FEED_IT}"
                )
            else:
                self.compared[pair.tensor] = None

    def _blank_state(self, pair: Pair) -> str | None:
        """How the value fails to tell anything, unless it is bound to be so."""
        tensor, value, inference = pair.tensor, pair.before, self.inference
        if tensor.node not in self.made_up:
            return None
        if not isinstance(value, Tensor):
            branches = place_of(inference.graph, inference.places, tensor, inference.opset).branches
            is_fixed = all(inference.fact(branch.predicate).value for branch in branches)
            return None if is_fixed else "on a branch that was not taken"
        if value.size == 0:
            fact = inference.fact(tensor)
            return None if fact.rank and 0 in fact.dims else "empty"
        return "nothing but NaN" if value.dtype.is_inexact and np.isnan(value.array).all() else None

    def _in_words(self, failure: Failure, tensor: Ref) -> str:
        place = "" if failure.node == tensor.node else f"at {failure.node}, "
        if failure.is_rejection and failure.blames_inputs and tensor.node in self.made_up:
            return f"{place}the graph rejects the inputs that were made up ({failure.reason}). {FEED_IT}"
        return f"{place}{failure.reason}"


def _or_why_not(token: Token) -> Tensor | str:
    if isinstance(token, Tensor):
        return token
    return token.reason if isinstance(token, Failure) else "it is on a branch that is not taken"
