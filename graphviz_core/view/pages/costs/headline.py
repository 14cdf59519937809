"""The totals of one run, before and after folding, and what they leave out."""

from typing import NamedTuple

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.parameters import UNKNOWN_PARAMETERS
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.ir.wording import UNKNOWN, format_count, only_if, plural, printable
from graphviz_core.rewriting.history import History
from graphviz_core.view.picture.measures import Amount, amounts_of

MOST_OPS_NAMED = 8


class Figure(NamedTuple):
    value: float | None
    text: str


def inspect_result(history: History) -> Inspection:
    inspection = Inspection(history.result, history.fetches_at(len(history.steps)))
    figures(inspection, DEFAULT_DEVICE)  # the slow part, so that the page need not wait for it
    return inspection


def figures(inspection: Inspection, device: Device) -> dict[str, Figure]:
    totals, memory = inspection.fetched, inspection.memory
    amounts = amounts_of(totals, device)
    peak = Amount(memory.peak_bytes if memory.peak_bytes or memory.is_exact else None, memory.is_exact)
    return {
        "Operations": _figure(amounts["ops"], "ops"),
        "Bytes moved": _figure(amounts["bytes"], "bytes"),
        f"Time on {device.name}": _figure(amounts["seconds"], "seconds"),
        "Peak memory": _figure(peak, "bytes"),
        "Parameters": Figure(totals.known_parameters, format_count(totals.known_parameters)),
        "Nodes": Figure(totals.nodes, f"{totals.nodes:,}"),
    }


def change(before: Figure, after: Figure) -> str:
    """Such as `−12%`. It is empty if it rounds to nothing, or if it cannot be told."""
    if not before.value or after.value is None:
        return ""
    ratio = abs(after.value - before.value) / before.value
    sign = "−" if after.value < before.value else "+"
    return f"{sign}{ratio:.1%}" if ratio >= 0.0005 else ""


def caveats(inspection: Inspection) -> list[str]:
    totals = inspection.fetched
    unneeded = inspection.model.node_count - totals.nodes
    unmodelled = [*totals.unmodelled[:MOST_OPS_NAMED], *only_if(len(totals.unmodelled) > MOST_OPS_NAMED, "…")]
    sentences = {
        "≥ marks a lower bound: an open size counts as 1, and what is unknown adds nothing.": not (
            totals.is_exact and inspection.memory.is_exact
        ),
        UNKNOWN_PARAMETERS: totals.unknown_parameters,
        "A loop of unknown length counts for one iteration.": totals.per_iteration,
        "Of two branches, a total counts the costlier.": totals.skips_branches,
        f"The cost of {printable(', '.join(unmodelled))} is unknown.": unmodelled,
        f"Left out: {plural(unneeded, 'node')} that the results do not need.": unneeded,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _figure(amount: Amount, measure: str) -> Figure:
    return Figure(amount.value, UNKNOWN if amount.value is None else amount.text(measure))
