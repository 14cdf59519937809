"""A model's layers as one table, with the output, the parameters and the operations of each."""

from collections.abc import Callable, Sequence

from rich.text import Text

from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.layers.summary import Layer
from graphviz_core.analysis.layers.titles import INFERRED, with_layer
from graphviz_core.cli.terminal import print_heading, print_line, print_more, print_table, text
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.wording import UNKNOWN

MOST_ROWS = 40
COLUMNS = ("Layer", "Output shape", "Parameters", "Operations", "Share")


def print_layers(inspection: Inspection, operations: Callable[[Totals], str], *, every_layer: bool) -> None:
    """`operations` words a count of them, with its marks."""
    layers, whole = inspection.layers, inspection.totals
    shown = layers if every_layer else _outermost(layers)
    if not shown:
        return

    def row(name: Text, shape: str, totals: Totals) -> list[str | Text]:
        parameters = UNKNOWN if totals.known_parameters is None else f"{totals.parameters:,}"
        share = f"{min(totals.ops / whole.ops, 1):.1%}" if totals.ops and whole.ops else ""
        return [name, shape, parameters, operations(totals), share]

    rows = [
        row(_name(layer), format_shape(layer.output.shape) if layer.output else "", layer.totals)
        for layer in shown
    ]
    placed = {name for layer in layers if len(layer.path) == 1 for name in layer.nodes}
    rest = inspection.graph_costs.add_up(name for name in inspection.costs if name not in placed)
    if rest.ops or rest.known_parameters != 0 or rest.unmodelled:
        rows.append(row(text("(between layers)", "dim"), "", rest))
    print_heading("Layers")
    print_table(COLUMNS, [*rows, row(text("Total", "bold"), "", whole)], numbers=COLUMNS[2:])
    if any(layer.is_inferred for layer in shown):
        print_line(text(f"* {INFERRED}", "dim"))
    print_more(len(layers) - len(shown), "inner layer")


def node_title(inspection: Inspection, name: str) -> str:
    return with_layer(inspection.model.short_name(name), inspection.hierarchy.paths[name])


def _outermost(layers: Sequence[Layer]) -> list[Layer]:
    """As many whole levels as fit, and always the first."""
    depth = 1
    while any(len(layer.path) > depth for layer in layers):
        if sum(len(layer.path) <= depth + 1 for layer in layers) > MOST_ROWS:
            break
        depth += 1
    return [layer for layer in layers if len(layer.path) <= depth]


def _name(layer: Layer) -> Text:
    return text("  " * (len(layer.path) - 1) + layer.label + " *" * layer.is_inferred)
