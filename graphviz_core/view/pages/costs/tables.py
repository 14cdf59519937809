"""The tables of the Costs page."""

from collections.abc import Sequence

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.costs.traffic import is_open
from graphviz_core.ir.shortening import shortened
from graphviz_core.ir.wording import only_if, printable, short_name
from graphviz_core.view.pages.costs.sheet import MOST_ROWS, CostSheet, Entry, Kind
from graphviz_core.view.pages.tables import Table
from graphviz_core.view.picture.labels import tensor_text
from graphviz_core.view.picture.measures import Amount, on_device, slowdown_text

HEADINGS = {
    "ops": "Operations",
    "bytes": "Bytes",
    "seconds": "Time",
    "parameters": "Parameters",
    "measured": "Measured time",
}
MOST_SLOW = 3
KINDS: dict[Kind, str] = {"scope": "Layer", "node": "Node", "op": "Op type"}


def heading(measure: str, device: Device) -> str:
    return HEADINGS[measure] + on_device(measure, device)


def measures_of(sheet: CostSheet) -> list[str]:
    return [measure for measure in HEADINGS if measure != "measured" or sheet.inspection.timings]


def label(entry: Entry, scope: Entry) -> str:
    """Its name as seen from a scope around it."""
    name = entry.name if entry.kind == "op" else (entry.path or entry.name).removeprefix(scope.name)
    return printable(name.removesuffix("/") or "/")


def cost_table(sheet: CostSheet, kind: Kind, entries: Sequence[Entry], scope: Entry, measure: str) -> Table:
    amounts = list(map(sheet.amounts, entries))
    # Measured times need the room of these two.
    left_out = {"bytes", "parameters"} - {measure} if sheet.inspection.timings else set()
    columns = [key for key in measures_of(sheet) if key not in left_out]
    table = Table(
        {KINDS[kind]: shortened([label(entry, scope) for entry in entries], 42)},
        amounts={heading(key, sheet.device): (key, [row[key] for row in amounts]) for key in columns},
        shares={"Share": [sheet.share(entry, measure) for entry in entries]},
    )
    if sheet.inspection.timings:
        table.remarks["Slower"] = [slowdown_text(row["measured"].slowdown) for row in amounts]
    if kind == "node":
        table.texts["Op"] = [printable(sheet.graph[entry.name].op) for entry in entries]
    else:
        count = sheet.inspection.model.opset.count_nodes
        table.counts["Nodes"] = [count(map(sheet.graph.__getitem__, entry.members)) for entry in entries]
    return table


def slowest_nodes(sheet: CostSheet) -> list[str]:
    """A sentence, if any stand out. In its layer's sum, one slow node may not show."""
    longest = sheet.costliest(sheet.entries("node", sheet.root), "measured")
    marks = {entry: sheet.amounts(entry)["measured"].slowdown for entry in longest}
    slow = [
        f"{short_name(label(entry, sheet.home))} {slowdown_text(mark)}"
        for entry, mark in marks.items()
        if mark
    ]
    others = only_if(len(slow) > MOST_SLOW, f"and {len(slow) - MOST_SLOW:,} more")
    return only_if(slow, f"Slower than they should be: {', '.join(slow[:MOST_SLOW] + others)}.")


def alive_table(sheet: CostSheet) -> Table:
    """A row for each of the first tensors in `memory.alive`."""
    inspection = sheet.inspection
    alive = inspection.memory.alive[:MOST_ROWS]
    names = [inspection.model.tensor_name(live.tensor, short=True) for live in alive]
    facts = [inspection.inference.fact(live.tensor) for live in alive]
    sizes = [Amount(live.bytes, not is_open(fact)) for live, fact in zip(alive, facts, strict=True)]
    return Table(
        {
            "Tensor": shortened(list(map(printable, names)), 28),
            "Shape": [printable(tensor_text(fact)) for fact in facts],
        },
        amounts={"Size": ("bytes", sizes)},
    )
