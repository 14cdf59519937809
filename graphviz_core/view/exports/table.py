"""The cost table as CSV."""

import csv
import io
from collections.abc import Sequence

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
)


def cost_table(annotated: AnnotatedGraph, names: Sequence[str]) -> str:
    """A row for each node. An unknown figure is an empty cell."""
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
        figures = [cost.ops, formula, cost.bytes, cost.seconds(), cost.output_bytes]
        writer.writerow([*map(_as_text, texts), *figures, cost.is_exact, cost.per_iteration])
    return file.getvalue()


def _as_text(text: str) -> str:
    """A spreadsheet takes a cell that starts with one of these for a formula, unless a quote comes first."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)
