"""The cost table as CSV."""

import csv
import io
from collections.abc import Container, Sequence

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.ir.wording import printable
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph

COLUMNS = (
    "name",
    "op",
    "outputs",
    "ops",
    "formula",
    "bytes",
    "seconds",
    "output_bytes",
    "exact",
    "per_iteration",
    "runs",
    "device",
    "parameters",
)


def cost_table(
    annotated: AnnotatedGraph, names: Sequence[str], running: Container[str], device: Device
) -> str:
    """A row for each node. `running` has those that the fetches need. An unknown figure is an empty cell."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for name in names:
        cost = annotated.cost(name)
        texts = [
            name,
            annotated.op_title(annotated.graph[name]),
            " ".join(map(repr, annotated.outputs(name))),
        ]
        formula = "" if cost.formula is None else _as_text(str(cost.formula))
        figures = [cost.ops, formula, cost.bytes, cost.seconds(device), cost.output_bytes]
        remarks = [cost.is_exact, cost.per_iteration, name in running, device.option]
        writer.writerow([*map(_as_text, texts), *figures, *remarks, annotated.parameters(name)])
    return file.getvalue()


def _as_text(text: str) -> str:
    """A spreadsheet takes a cell that starts with one of these for a formula, unless a quote comes first."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)
