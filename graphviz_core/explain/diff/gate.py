"""Limits on how much a change may add to a model. One that cannot be judged does not pass."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from graphviz_core.analysis.costs.parameters import UNKNOWN_PARAMETERS
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.verify import Verification
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.sizes import Expr, Size, Symbol, is_nonnegative, is_positive, substitute
from graphviz_core.ir.wording import clipped, format_bytes, format_count, format_ops

MOST_NAMED = 4  # ops or sizes, in one sentence


class Quantity(NamedTuple):
    label: str
    format: Callable[[int | None], str]
    unit: str  # a pattern for what may follow a figure and its prefix


QUANTITIES = {
    "parameters": Quantity("Parameters", format_count, ""),
    "ops": Quantity("Operations", format_ops, "flops?|ops"),
    "bytes": Quantity("Bytes moved", format_bytes, "b|bytes"),
    "peak_bytes": Quantity("Peak memory", format_bytes, "b|bytes"),
}
SYNONYMS = {"params": "parameters", "flop": "ops", "flops": "ops", "memory": "peak_bytes"}
PREFIXES = {
    "": 1,
    **{letter: 1000**power for power, letter in enumerate("kmgt", 1)},
    **{f"{letter}i": 1024**power for power, letter in enumerate("kmgt", 1)},
}
# A comma must set off thousands, so that the 1,5 of other languages is not read as 15.
NUMBER = r"[+-]?(?:(?:\d{1,3}(?:[,_]\d{3}){1,8}|\d{1,30})(?:\.\d{0,30})?|\.\d{1,30})(?:e[+-]?\d{1,2})?"


@dataclass(frozen=True)
class Limit:
    quantity: str
    amount: Fraction
    is_percentage: bool

    @staticmethod
    def parse(text: str) -> "Limit":
        """Such as `ops=10%`, `parameters=1.5M` or `peak_bytes=64MiB`."""
        name, equals, figure = (part.strip().lower() for part in text.partition("="))
        if not equals:
            raise FoldlensError(f"Write what to limit and by how much, as in ops=10%, not {clipped(text)!r}.")
        name = SYNONYMS.get(name, name.replace("-", "_"))
        if name not in QUANTITIES:
            raise no_such("limit", clipped(name), QUANTITIES)
        if name == "parameters":
            figure = re.sub(r"b$", "g", figure)  # billions
        found = re.fullmatch(
            rf"({NUMBER})\s*(?:(%)|([kmgt]i?)?(?:{QUANTITIES[name].unit})?)", figure, re.ASCII
        )
        if not found:
            example = {"parameters": "1.5M", "ops": "2GFLOP"}.get(name, "64MiB")
            raise FoldlensError(f"Write a limit as {name}=10% or {name}={example}, not {clipped(text)!r}.")
        amount = Fraction(re.sub("[,_]", "", found[1])) * PREFIXES[found[3] or ""]
        if not found[2] and 0 < abs(amount) < 1:
            raise FoldlensError(f"Write a share as a percentage: {name}={float(100 * amount):g}%.")
        return Limit(name, amount, bool(found[2]))

    def __str__(self) -> str:
        sign, size = "−" if self.amount < 0 else "+", abs(self.amount)
        return sign + (
            f"{float(size):g}%" if self.is_percentage else QUANTITIES[self.quantity].format(int(size))
        )

    def slack(self, before: Size, after: Size) -> Size:
        """A multiple of the room that is left, in whole numbers."""
        allowed = self.amount / 100 if self.is_percentage else self.amount
        return allowed.numerator * (before if self.is_percentage else 1) - allowed.denominator * (
            after - before
        )


@dataclass(frozen=True)
class Judgement:
    limit: Limit
    status: Literal["within", "exceeded", "unknown"]
    reason: str = ""  # why it is unknown, and what to do about that

    def to_json(self) -> dict[str, Any]:
        limit = self.limit
        return {
            "name": limit.quantity,
            "percent" if limit.is_percentage else "amount": float(limit.amount),
            "status": self.status,
            "reason": self.reason or None,
        }


class Gate:
    """It passes if every limit holds, the interface does not break, and any verification succeeds."""

    def __init__(self, diff: Diff, limits: Iterable[Limit], verification: Verification | None = None) -> None:
        self.judgements = [_judge(diff, limit) for limit in limits]
        wordings = {"exceeded": "is exceeded", "unknown": "cannot be judged"}
        self.failures = [
            f"the limit on {each.limit.quantity} {wordings[each.status]}"
            for each in self.judgements
            if each.status != "within"
        ]
        if any(change.breaks for change in diff.interface):
            self.failures.append("the interface breaks")
        if verification and not verification.ok:
            self.failures.append(
                "a result changed" if verification.change else "the results are not verified"
            )

    @property
    def ok(self) -> bool:
        return not self.failures

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "failures": self.failures,
            "limits": [each.to_json() for each in self.judgements],
        }


@dataclass(frozen=True)
class Reading:
    """One total of one run."""

    minimum: int  # with each open size at 1, and nothing for what is unknown
    formula: Size | None  # none if something is unknown, or if the total has no formula
    obstacle: str = ""  # what is unknown, beyond the sizes of the inputs

    @property
    def is_exact(self) -> bool:
        return isinstance(self.formula, int)


def read(seen: Inspection, quantity: str) -> Reading:
    totals = seen.fetched
    minimum: int = getattr(totals, quantity)
    if obstacle := next(_obstacles(seen, quantity), ""):
        return Reading(minimum, None, obstacle)
    if quantity == "peak_bytes":
        return Reading(minimum, minimum if seen.memory.is_exact else None)
    formulas = {"ops": lambda: totals.formula, "bytes": lambda: totals.bytes_formula}
    return Reading(minimum, formulas[quantity]() if quantity in formulas else minimum)


def _obstacles(seen: Inspection, quantity: str) -> Iterator[str]:
    totals, model, known = seen.fetched, seen.model, seen.inference
    if quantity == "parameters":
        if totals.unknown_parameters:
            yield UNKNOWN_PARAMETERS
        return
    around = "Cut that part off with --fetch or --input, or limit the parameters instead."
    if totals.unmodelled and not (quantity == "peak_bytes" and seen.memory.is_exact):
        yield f"The cost of {_listed(totals.unmodelled)} in {model.name} is unknown. {around}"
    needed = model.main.needed_by(seen.fetches)
    for node in (node for node in known.order if node.name in needed):
        if any(fact.rank is None and fact.dtype.kind != "handle" for fact in known.outputs[node.name]):
            is_read = model.opset.traits(node).input or any(
                ref.node == node.name and known.fact(ref).rank is None
                for consumer in model.main.consumers(node.name)
                for ref in consumer.inputs
            )
            if is_read:
                yield f"The shape of {node.name} in {model.name} is unknown. Pass --input {node.name}=SHAPE."
    if totals.per_iteration:
        yield f"A loop in {model.name} runs an unknown number of times. {around}"
    if quantity == "peak_bytes" and any(seen.costs[name].per_iteration for name in needed):
        yield f"A loop in {model.name} may pile up values, which are not counted. {around}"
    counted = [part for cost in totals.counted for part in cost.parts or [cost]]
    is_guessed = {
        "ops": any(cost.unknown_shapes and cost.ops and isinstance(cost.formula, int) for cost in counted),
        "bytes": any(cost.bytes_formula is None for cost in counted),
        "peak_bytes": not seen.memory.is_exact and not _open_sizes(seen),
    }
    if is_guessed[quantity]:
        yield f"Some sizes in {model.name} are known only when it runs. {around}"


def _judge(diff: Diff, limit: Limit) -> Judgement:
    before, after = (read(seen, limit.quantity) for seen in diff.inspections)
    obstacle = before.obstacle or after.obstacle
    if before.formula is not None and after.formula is not None:
        slack = limit.slack(before.formula, _in_old_sizes(diff, after.formula))
        symbols = slack.symbols if isinstance(slack, Expr) else frozenset()
        from_one = substitute(slack, {symbol: Expr.of(symbol) + 1 for symbol in symbols})  # no size is 0
        if is_nonnegative(from_one):
            return Judgement(limit, "within")
        if is_positive(-from_one):
            return Judgement(limit, "exceeded")
        if inner := sorted({symbol.node for symbol in symbols if symbol.axis is None}):
            obstacle = (
                f"It depends on a size that only the data decides, at {_listed(inner)}. "
                f"Pass --input {inner[0]}=SHAPE, or limit the parameters instead."
            )
    # What is unknown may still be known not to grow.
    if limit.amount >= 0 and diff.only_weights_differ and not (obstacle and (diff.changes or diff.functions)):
        return Judgement(limit, "within")
    sizes = _open_sizes(diff.inspections[0]) | _open_sizes(diff.inspections[1])
    flags = " ".join(dict.fromkeys(sizes.values()))
    return Judgement(limit, "unknown", obstacle or f"It depends on {_listed(sizes)}. Pass {flags}.")


def _in_old_sizes(diff: Diff, formula: Size) -> Size:
    """Any other size of the second model is its own, whatever its name."""
    if isinstance(formula, int):
        return formula
    own = {each: Expr.of(Symbol(f"{each.text}'", each.node, each.axis)) for each in formula.symbols}
    return substitute(formula, {**own, **diff.interfaces.old_sizes})


def _open_sizes(seen: Inspection) -> dict[str, str]:
    """Those of the inputs, each with the option that sets it."""
    known = seen.inference
    return {
        each.text: f"--dim {each.text}=N" if known.is_declared(each) else f"--input {each.node}=SHAPE"
        for each in known.symbols()
        if each.axis is not None
    }


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    if len(first) >= MOST_NAMED:
        first, last = first[:MOST_NAMED], f"{len(first) + 1 - MOST_NAMED:,} more"
    return f"{', '.join(first)} and {last}" if first else last
