"""What a verification found, and the words for it that the terminal and the app share."""

from dataclasses import dataclass
from typing import Any, Literal

from graphviz_core.explain.closeness import Verdict
from graphviz_core.explain.verify.trials import Trial
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_element, format_value, plural
from graphviz_core.rewriting.timeline import Step

Status = Literal["verified", "partly verified", "not verified", "changed"]


@dataclass(frozen=True)
class Finding:
    """One result that came out differently."""

    verdict: Verdict
    trial: Trial
    tensor: Ref  # or a variable, which then differs after the run
    name: str  # of that tensor, as the user knows it
    before: Tensor | str
    after: Tensor | str  # or the reason why there is no value
    index: tuple[int, ...] | None = None  # of the element that differs most
    step: Step | None = None  # the one that made the difference

    def shown(self) -> tuple[str, str]:
        """Both values in a few words, with all their digits where one element is meant."""
        if isinstance(self.before, str) or isinstance(self.after, str):
            return _in_brief(self.before), _in_brief(self.after)
        if self.index is None:
            return repr(self.before), repr(self.after)
        elements = self.before.array[self.index], self.after.array[self.index]
        wording = format_element if self.before.dtype.kind == "string" else str
        return wording(elements[0]), wording(elements[1])

    def to_json(self) -> dict[str, Any]:
        return {
            "trial": self.trial.name,
            "inputs": {name: format_value(value) for name, value in self.trial.feeds.items()},
            "tensor": str(self.tensor),
            "index": self.index,
            **dict(zip(("before", "after"), self.shown(), strict=True)),
            "step": self.step and self.step.index,
            "rule": self.step and self.step.rule,
            "node": self.step and self.step.node,
        }


@dataclass(frozen=True)
class Verification:
    engine: str
    trials: int  # on which something was compared
    compared: list[str]  # tensors, and variables that were written
    unchecked: dict[str, str]  # fetches, with the reason
    change: Finding | None  # a real one
    rounding: Finding | None  # one in the last digits only
    notes: list[str]  # what the verdict rests on
    run_by: str  # the engine, in words

    @property
    def status(self) -> Status:
        if self.change:
            return "changed"
        if not self.compared:
            return "not verified"
        return "partly verified" if self.unchecked else "verified"

    @property
    def ok(self) -> bool:
        """Every fetched result was compared, and none changed."""
        return self.status == "verified"

    @property
    def first_bad_step(self) -> int | None:
        return self.change.step.index if self.change and self.change.step else None

    @property
    def first_bad_pass(self) -> str | None:
        return self.change.step.pass_name if self.change and self.change.step else None

    @property
    def headline(self) -> str:
        noun = "tensor" if self.unchecked else "result"  # some may be on the way to a result
        scope = f"{plural(len(self.compared), noun)} on {plural(self.trials, 'set')} of inputs"
        found = f"only the last digits differ in {scope}" if self.rounding else f"no difference in {scope}"
        gap = f"{plural(len(self.unchecked), 'result was', 'results were')} not compared"
        return {
            "changed": "Verification failed: a result changed",
            "not verified": "Not verified: nothing could be compared",
            "partly verified": f"Partly verified: {found}, but {gap}",
            "verified": f"Verified: {found}",
        }[self.status]

    @property
    def remarks(self) -> list[str]:
        return [f"Both graphs were run by {self.run_by}."] * bool(self.compared) + self.notes

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "status": self.status,
            "engine": self.engine,
            "first_bad_step": self.first_bad_step,
            "unchecked": list(self.unchecked),
            "unchecked_because": self.unchecked,
            "trials": self.trials,
            "compared": self.compared,
            "change": self.change and self.change.to_json(),
            "rounding": self.rounding and self.rounding.to_json(),
            "notes": self.notes,
        }


def _in_brief(value: Tensor | str) -> str:
    return f"no value: {value}" if isinstance(value, str) else format_value(value)
