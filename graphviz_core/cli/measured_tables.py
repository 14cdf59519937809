"""Measured time as tables for a person to read: beside the estimate, and with what is slow marked."""

import heapq
from collections.abc import Iterable, Sequence

from rich.text import Text

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.costs.timings import Timings
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.layers.summary import Layer
from graphviz_core.cli.layer_table import node_title
from graphviz_core.cli.terminal import is_cramped, print_heading, print_line, print_table, stacked, text
from graphviz_core.ir.wording import format_seconds, short_name
from graphviz_core.view.picture.measures import SLOW_MEANS, amounts_of, slowdown_text

FIGURES = ("Measured", "Share", "Estimate", "Slower")
LONGEST_NAME = 60
WRAPPER_SHARE = 0.95  # of a layer's time, in one layer inside it

Row = tuple[Sequence[str], Totals]


class MeasuredReport:
    def __init__(self, inspection: Inspection, timings: Timings, device: Device, top: int) -> None:
        self.inspection = inspection
        self.timings = timings
        self.device = device
        self.top = top
        self.pace = inspection.pace(device)

    def print(self, *, every_node: bool) -> None:
        inspection, graph = self.inspection, self.inspection.model.main
        print_heading(f"Measured time: {format_seconds(self.timings.whole_seconds)} for one run")
        for sentence in self.timings.sentences(inspection.fetched.untimed):
            print_line(text(sentence, "dim"))
        nodes = [
            (
                (short_name(node_title(inspection, name), LONGEST_NAME), graph[name].op),
                inspection.graph_costs.add_up([name]),
            )
            for name, cost in inspection.costs.items()
            if cost.measured_seconds is not None
        ]
        layers = [(["/".join(layer.path)], layer.totals) for layer in inspection.layers if _tells(layer)]
        self._table("Longest nodes", ("Node", "Op"), nodes, len(nodes) if every_node else self.top)
        self._table("Longest layers", ("Layer",), layers, self.top)
        self._table("Longest ops", ("Op",), [([op], each) for op, each in inspection.by_op.items()], self.top)
        slow = [row for row in nodes if self.pace.slowdown(row[1])]
        self._table("Slower than they should be", ("Node", "Op"), slow, self.top)
        print_line()
        print_line(text(f"The estimate is for {self.device}. {SLOW_MEANS}", "dim"))

    def _table(self, heading: str, names: Sequence[str], rows: Iterable[Row], most: int) -> None:
        timed = [row for row in rows if row[1].measured_seconds is not None]
        if longest := heapq.nlargest(most, timed, key=lambda row: row[1].measured_seconds or 0):
            print_heading(heading)
            columns = [*names, *FIGURES]
            cells: list[list[str | Text]] = [[*texts, *self._figures(totals)] for texts, totals in longest]
            if not any(row[-1] for row in cells):  # nothing is slower
                columns, cells = columns[:-1], [row[:-1] for row in cells]
            if len(names) > 1 and is_cramped(columns, cells):
                columns = [columns[0], *columns[2:]]
                cells = [[stacked(name, op), *figures] for name, op, *figures in cells]
            print_table(columns, cells, numbers=FIGURES)

    def _figures(self, totals: Totals) -> tuple[str, ...]:
        amounts = amounts_of(totals, self.device)
        share = (totals.measured_seconds or 0) / (self.timings.whole_seconds or 1)
        slower = slowdown_text(self.pace.slowdown(totals))
        return (
            amounts["measured"].text("measured"),
            f"{share:.1%}",
            amounts["seconds"].text("seconds"),
            slower,
        )


def _tells(layer: Layer) -> bool:
    """One that only wraps another would be the same row twice."""
    most = WRAPPER_SHARE * (layer.totals.measured_seconds or 0)
    return all((child.totals.measured_seconds or 0) < most for child in layer.children)
