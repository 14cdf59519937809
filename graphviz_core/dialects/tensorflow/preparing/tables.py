"""Making a frozen graph fill its own lookup tables, since nobody will run its initializers."""

from dataclasses import replace

from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE, users_of_ops
from graphviz_core.dialects.tensorflow.left_behind import FIXED_TABLES, MUTABLE_TABLES
from graphviz_core.dialects.tensorflow.preparing.inlining import inline_calls
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.names import Names, rewired
from graphviz_core.ir.nodes import Node, Ref


def with_filled_tables(model: Model, saved: Model) -> Model:
    """Each table that `saved` fills from constants is looked up only after that. Any other gets a warning."""
    tables = [node for node in model.main if node.op in FIXED_TABLES or node.op in MUTABLE_TABLES]
    if not tables:
        return model
    needed = saved.main.needed_by(users_of_ops(saved, FILLS_A_TABLE))
    filling = inline_calls(replace(saved, main=Graph.of(n for n in saved.main if n.name in needed))).main
    names = Names([*model.main.nodes, *filling.nodes])
    added: dict[str, Node] = {}
    filled: dict[Ref, Ref] = {}
    notes = []
    for table in tables:
        fills = [node.name for node in filling.consumers(table.name) if node.op in FILLS_A_TABLE]
        steps = [filling[name] for name in sorted(filling.needed_by(fills))]
        # Filling a HashTableV2 again with the same entries does nothing, so it may happen on every run.
        if (
            table.op == "HashTableV2"
            and fills
            and not any(filling[name].op.startswith("InitializeTableFromTextFile") for name in fills)
            and all(_is_fixed(n) or n.name in (table.name, *fills) for n in steps)
        ):
            ready = Node(
                names.fresh(f"{table.name}/filled"),
                "Identity",
                (table.output(),),
                tuple(fills),
                {"T": RESOURCE},
            )
            added |= {node.name: node for node in [*steps, ready]}
            filled[table.output()] = ready.output()
        else:
            message = "--freeze cannot fill this table, so TensorFlow cannot look anything up in it"
            notes.append(Diagnostic("warning", table.name, message))
    nodes = {node.name: rewired(node, filled) for node in model.main}
    return replace(model, main=Graph(added | nodes), diagnostics=(*model.diagnostics, *notes))


def _is_fixed(node: Node) -> bool:
    signature = signature_of(node.op)
    return signature is not None and not signature.stateful and not node.op.startswith("Placeholder")
