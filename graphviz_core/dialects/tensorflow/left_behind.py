"""What a model has that the one graph written from it lacks."""

from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE, users_of_ops
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import plural, printable

FIXED_TABLES = frozenset({"HashTable", "HashTableV2"})
MUTABLE_TABLES = frozenset(
    f"Mutable{kind}{version}"
    for kind in ("HashTable", "HashTableOfTensors", "DenseHashTable")
    for version in ("", "V2")
)


class LeftBehind(Diagnostic):
    """A warning from freezing, which is said again when the graph is written."""


class AssetPath(LeftBehind):
    """One that does not hold for a SavedModel, which takes its assets along."""


def has_checkpoint(model: Model) -> bool:
    return model.stored is not None or model.container not in ("GraphDef", "notation")


def left_behind(model: Model) -> list[str]:
    """A sentence for each thing that keeps the written graph from doing what the model does."""
    graph = model.main
    found = []
    variables = sum(node.op in VARIABLES for node in graph)
    if variables and has_checkpoint(model):
        found.append(
            f"The weights are left behind: the graph has {plural(variables, 'variable')} and no values. "
            "--freeze writes them as constants"
        )
    tables = [n for n in graph if n.op in FIXED_TABLES or (has_checkpoint(model) and n.op in MUTABLE_TABLES)]
    fillers = set(users_of_ops(model, FILLS_A_TABLE)) if tables else set()
    found += [
        f"The entries of the table {table.name!r} are left behind: nothing in the graph fills it"
        for table in tables
        if table.op in MUTABLE_TABLES or fillers.isdisjoint(node.name for node in graph.consumers(table.name))
    ]
    found += [note.message for note in model.diagnostics if isinstance(note, LeftBehind)]
    return [printable(f"{sentence}.") for sentence in dict.fromkeys(found)]
