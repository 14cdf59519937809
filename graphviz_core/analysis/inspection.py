"""All that is known about a model before folding: shapes, costs, diagnostics and totals."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from graphviz_core.analysis.costs import NodeCost, node_cost
from graphviz_core.analysis.inference import infer
from graphviz_core.formats.fetches import choose_fetches
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node


class Inspection:
    def __init__(self, model: Model, fetch: Iterable[str] = ()) -> None:
        self.model = model
        self.fetches = choose_fetches(model, fetch)
        self.inference = infer(model, self.fetches)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.model.diagnostics, *self.inference.diagnostics]

    @cached_property
    def costs(self) -> dict[str, NodeCost]:
        known = self.inference
        return {
            node.name: node_cost(known.opset, node, known.inputs(node), known.outputs[node.name])
            for node in self.model.main
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": [self._node_json(node) for node in self.model.main],
            "symbols": {
                symbol.text: None if symbol.axis is None else {"input": symbol.node, "axis": symbol.axis}
                for symbol in self.inference.symbols()
            },
            "diagnostics": [
                {"severity": found.severity, "node": found.node, "message": found.message}
                for found in self.diagnostics
            ],
        }

    def _node_json(self, node: Node) -> dict[str, Any]:
        cost = self.costs[node.name]
        return {
            "name": node.name,
            "op": node.op,
            "inputs": node.input_names,
            "outputs": [_fact_json(fact) for fact in self.inference.outputs[node.name]],
            "cost": {"ops": cost.ops, "unknown_shapes": cost.unknown_shapes},
        }


def _fact_json(fact: Fact) -> dict[str, Any]:
    shape = (
        None if fact.rank is None else [size if isinstance(size, int) else size.text for size in fact.dims]
    )
    return {
        "dtype": None if fact.dtype.kind == "unknown" else fact.dtype.name,
        "shape": shape,
        "saved": fact.saved,
    }
