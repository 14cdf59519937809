"""All that is known about a model before folding: shapes, costs, diagnostics and totals."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.costs.memory import Memory, measure_memory
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.costs.pace import Pace
from graphviz_core.analysis.costs.timings import Timings
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.layers.hierarchy import Hierarchy
from graphviz_core.analysis.layers.summary import Layer, summarize
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.progress import activity
from graphviz_core.ir.sizes import Size

if TYPE_CHECKING:
    from pyvis.network import Network

    from graphviz_core.view.exports.network import CostGraph


class Inspection:
    """Shapes are inferred at once. Costs and memory are worked out when first asked for."""

    def __init__(self, model: Model, fetch: Iterable[str] = ()) -> None:
        self.model = model
        self.fetches = choose_fetches(model, fetch)
        self.inference = infer(model, self.fetches)
        self.timings: Timings | None = None

    def timed(self, timings: Timings | None) -> "Inspection":
        """The same with these measured times, which must be for the model's present sizes."""
        if timings is self.timings:
            return self
        other = Inspection.__new__(Inspection)  # it shares the shapes, and adds the costs up anew
        other.model, other.fetches, other.inference = self.model, self.fetches, self.inference
        other.timings = timings
        return other

    def pace(self, device: Device = DEFAULT_DEVICE) -> Pace:
        return Pace.of(self.costs.values() if self.timings else (), device)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(dict.fromkeys([*self.model.diagnostics, *self.inference.diagnostics]))

    @property
    def fetched_tensors(self) -> list[Ref]:
        """The model's outputs among the fetches, and the first output of each other fetch."""
        signed = (ref for signature in self.model.open_signatures for ref in signature.outputs.values())
        declared = [ref for ref in self.model.outputs or dict.fromkeys(signed) if ref.node in self.fetches]
        named = {ref.node for ref in declared}
        return declared + [Ref(name) for name in self.fetches if name not in named]

    @cached_property
    @activity("Counting costs")
    def graph_costs(self) -> GraphCosts:
        costs = GraphCosts(self.inference)
        if self.timings:
            costs.add_times(self.timings.nodes)
        return costs

    @property
    def costs(self) -> dict[str, NodeCost]:
        return self.graph_costs.nodes

    @cached_property
    def totals(self) -> Totals:
        """Of every node, whether or not the fetches need it."""
        return replace(self.graph_costs.totals, peak_bytes=self.memory.peak_bytes)

    @cached_property
    def fetched(self) -> Totals:
        """Of the nodes that the fetches need."""
        needed = self.model.main.needed_by(self.fetches)
        totals = self.graph_costs.add_up(name for name in self.costs if name in needed)
        return replace(totals, peak_bytes=self.memory.peak_bytes)

    @property
    def by_scope(self) -> dict[str, Totals]:
        return self.graph_costs.by_scope

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy.of(self.model, self.inference, self.fetches)

    @cached_property
    @activity("Finding layers")
    def layers(self) -> list[Layer]:
        """The model as its author thinks of it. Each layer comes before those that it holds."""
        costs = self.graph_costs
        return summarize(self.hierarchy, lambda name: costs.parameters_in(name) != 0, costs.add_up)

    @property
    def by_op(self) -> dict[str, Totals]:
        return self.graph_costs.by_op

    @cached_property
    @activity("Following memory")
    def memory(self) -> Memory:
        return measure_memory(self.graph_costs, self.fetches)

    @cached_property
    def graph(self) -> "CostGraph":
        """The main graph in networkx, with shapes and costs on its nodes."""
        from graphviz_core.view.exports.network import CostGraph  # networkx is slow to import

        return CostGraph.of(self)

    def to_pyvis(self, **settings: Any) -> "Network":
        return self.graph.to_pyvis(**settings)

    @activity("Listing the nodes")
    def to_json(self, device: Device = DEFAULT_DEVICE) -> dict[str, Any]:
        symbols = self.inference.symbols()
        described = cache(partial(cost_json, device=device))  # alike nodes share one cost
        document = {
            "dialect": self.model.dialect.name,
            "nodes": [
                self._node_json(node) | {"cost": {**described(self.costs[node.name])}}
                for node in self.model.main
            ],
            "fetches": list(self.fetches),
            "signature": self.model.signature,
            "signatures": list(self.model.signatures),
            "symbols": {
                symbol.text: {"input": symbol.node, "axis": symbol.axis}
                if self.inference.is_declared(symbol)
                else None
                for symbol in symbols
            },
            "born_at": {symbol.text: symbol.node for symbol in symbols},
            "diagnostics": [
                {"severity": found.severity, "node": found.node, "message": found.message}
                for found in self.diagnostics
            ],
            "device": {
                "name": device.name,
                "ops_per_second": device.ops_per_second,
                "bytes_per_second": device.bytes_per_second,
            },
            **self.totals_json(device),
            "layers": [_layer_json(layer, device) for layer in self.layers],
            "by_scope": {scope: _totals_json(totals, device) for scope, totals in self.by_scope.items()},
            "by_op": {op: _totals_json(totals, device) for op, totals in self.by_op.items()},
            "memory": _memory_json(self.memory),
        }
        if self.timings:
            self._add_times(document, self.timings, self.pace(device))
        return document

    def _add_times(self, document: dict[str, Any], timings: Timings, pace: Pace) -> None:
        document["timings"] = _timings_json(timings, pace)
        groups = [
            *((node, self.graph_costs.add_up([node["name"]])) for node in document["nodes"]),
            *zip(document["layers"], (layer.totals for layer in self.layers), strict=True),
            *((document["by_scope"][scope], totals) for scope, totals in self.by_scope.items()),
            *((document["by_op"][op], totals) for op, totals in self.by_op.items()),
            (document["totals"], self.totals),
            (document["fetched"], self.fetched),
        ]
        for entry, totals in groups:
            entry |= {"measured_seconds": totals.measured_seconds, "slowdown": pace.slowdown(totals)}
        for node in document["nodes"]:  # beside the estimate too
            node["cost"]["measured_seconds"] = node["measured_seconds"]

    def totals_json(self, device: Device = DEFAULT_DEVICE) -> dict[str, Any]:
        return {
            "totals": _graph_totals_json(self.totals, device),
            "fetched": _graph_totals_json(self.fetched, device),
        }

    def _node_json(self, node: Node) -> dict[str, Any]:
        return {
            "name": node.name,
            "op": node.op,
            "inputs": node.input_names,
            "outputs": [
                {"name": self.model.opset.value_name(node, port), **fact_json(fact)}
                for port, fact in enumerate(self.inference.outputs[node.name])
            ],
        }


def fact_json(fact: Fact) -> dict[str, Any]:
    shape = (
        None if fact.rank is None else [size if isinstance(size, int) else size.text for size in fact.dims]
    )
    return {
        "dtype": None if fact.dtype.kind == "unknown" else fact.dtype.name,
        "shape": shape,
        "saved": fact.saved,
    }


def cost_json(cost: NodeCost, device: Device = DEFAULT_DEVICE) -> dict[str, Any]:
    return {
        "ops": cost.ops,
        "bytes": cost.bytes,
        "seconds": cost.seconds(device),
        "unknown_shapes": cost.unknown_shapes,
        "formula": _text(cost.formula),
        "rule": cost.rule,
        "note": cost.note,
        "bytes_read": cost.bytes_read,
        "bytes_written": cost.bytes_written,
        "bytes_formula": _text(cost.bytes_formula),
        "unknown_bytes": cost.unknown_bytes,
        "bound": cost.bound(device),
        "per_iteration": cost.per_iteration,
        "iterations": cost.iterations if isinstance(cost.iterations, int) else _text(cost.iterations),
        "total_ops": cost.total.ops,
        "total_bytes": cost.total.bytes,
    }


def _totals_json(totals: Totals, device: Device) -> dict[str, Any]:
    return {
        "nodes": totals.nodes,
        "ops": totals.ops,
        "bytes": totals.bytes,
        "seconds": totals.seconds(device),
        "parameters": totals.known_parameters,
        "unknown_shapes": totals.unknown_shapes,
        "unknown_bytes": totals.unknown_bytes,
        "per_iteration": totals.per_iteration,
        "skips_branches": totals.skips_branches,
        "unmodelled": list(totals.unmodelled),
    }


def _layer_json(layer: Layer, device: Device) -> dict[str, Any]:
    shape = layer.output and fact_json(layer.output)["shape"]
    return {
        "path": list(layer.path),
        "shape": shape,
        "inferred": layer.is_inferred,
        **_totals_json(layer.totals, device),
    }


def _graph_totals_json(totals: Totals, device: Device) -> dict[str, Any]:
    return _totals_json(totals, device) | {
        "formula": _text(totals.formula),
        "bytes_formula": _text(totals.bytes_formula),
        "peak_bytes": totals.peak_bytes,
    }


def _timings_json(timings: Timings, pace: Pace) -> dict[str, Any]:
    return {
        "runtime": timings.runtime,
        "machine": timings.machine,
        "file": timings.file,
        "runs": timings.runs,
        "inputs": {name: list(shape) for name, shape in timings.inputs.items()},
        "seconds": timings.whole_seconds,
        "unplaced_seconds": timings.unplaced_seconds,
        "unplaced": dict(timings.unplaced),
        "ratio": pace.ratio,
        "notes": list(timings.notes),
    }


def _memory_json(memory: Memory) -> dict[str, Any]:
    return {
        "peak_bytes": memory.peak_bytes,
        "peak_node": memory.peak_node,
        "resident_bytes": memory.resident_bytes,
        "function_bytes": memory.function_bytes,
        "exact": memory.is_exact,
        "alive": [{"tensor": str(live.tensor), "bytes": live.bytes} for live in memory.alive],
        "curve": dict(zip(memory.order, memory.curve, strict=True)),
    }


def _text(formula: Size | None) -> str | None:
    return None if formula is None else str(formula)
