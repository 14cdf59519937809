"""The cost table as CSV."""

import csv
import io
from collections.abc import Container, Sequence

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.ir.sizes import Size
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
    "measured_seconds",
    "iterations",
    "total_ops",
    "layer",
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
        figures = [cost.ops, _formula(cost.formula), cost.bytes, cost.seconds(device), cost.output_bytes]
        remarks = [cost.is_exact, cost.per_iteration, name in running, device.option]
        in_all = [_formula(cost.iterations), cost.total.ops]
        writer.writerow(
            [
                *map(_as_text, texts),
                *figures,
                *remarks,
                annotated.parameters(name),
                cost.measured_seconds,
                *in_all,
                _as_text(annotated.path(name).rpartition("/")[0]),
            ]
        )
    return file.getvalue()


def _formula(size: Size | None) -> str:
    return "" if size is None else _as_text(str(size))


def _as_text(text: str) -> str:
    """A spreadsheet takes a cell that starts with one of these for a formula, unless a quote comes first."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)
