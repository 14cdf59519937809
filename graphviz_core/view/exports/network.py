"""An inspection as a networkx graph, and that as a pyvis network, for people to work on themselves."""

from typing import TYPE_CHECKING, Any

import networkx as nx

from graphviz_core.analysis.inspection import Inspection, cost_json, fact_json
from graphviz_core.ir.wording import format_bytes, format_ops, printable
from graphviz_core.view.picture.palette import header_colour, light

if TYPE_CHECKING:
    from pyvis.network import Network

    _Base = nx.MultiDiGraph[str]
else:
    _Base = nx.MultiDiGraph

CARD_WIDTH = 180


class CostGraph(_Base):
    """A copy or a subgraph of it is one too, and so can be drawn."""

    @staticmethod
    def of(inspection: Inspection) -> "CostGraph":
        graph, known = CostGraph(inspection.model.graph), inspection.inference
        for position, node in enumerate(known.order):
            outputs = list(map(fact_json, known.outputs[node.name]))
            cost = inspection.costs[node.name]
            graph.nodes[node.name].update(
                cost_json(cost),
                shape=outputs[0]["shape"] if outputs else None,
                dtype=outputs[0]["dtype"] if outputs else None,
                outputs=outputs,
                position=position,
                parameters=inspection.graph_costs.parameters_in(node.name),
                family=known.opset.traits(node).family,
                exact=cost.total.is_exact and not cost.total.per_iteration,
            )
        return graph

    def to_pyvis(self, **settings: Any) -> "Network":
        """`settings` are those of a `pyvis.network.Network`."""
        from pyvis.network import Network  # it imports IPython, which is slow

        network = Network(**{"directed": True, "cdn_resources": "in_line", "layout": True} | settings)
        network.templateEnv.autoescape = True  # or its menu of nodes would take their names for HTML
        network.prep_notebook()
        network.toggle_physics(False)
        if layout := getattr(network.options, "layout", None):
            layout.hierarchical.nodeSpacing, layout.hierarchical.levelSeparation = CARD_WIDTH + 40, 120
        # `add_node` and `add_edge` search a list each time.
        levels = self._levels()
        network.node_map = {name: _card(name, data, levels[name]) for name, data in self.nodes(data=True)}
        network.node_ids, network.nodes = list(network.node_map), list(network.node_map.values())
        network.edges = [
            {"from": source, "to": target, "arrows": "to", "dashes": bool(data.get("control"))}
            | {"color": light("wire")}
            for source, target, data in self.edges(data=True)
        ]
        return network

    def _levels(self) -> dict[str, int]:
        """Each node is below what it reads, and one with a single reader is right above that."""
        order = sorted(self, key=lambda name: self.nodes[name].get("position", len(self)))
        levels: dict[str, int] = {}
        for name in order:
            levels[name] = 1 + max((levels.get(source, -1) for source in self.pred[name]), default=-1)
        for name in reversed(order):
            if len(self.succ[name]) == 1:
                levels[name] = max(levels[name], *(levels[reader] - 1 for reader in self.succ[name]))
        return levels


def _card(name: str, data: dict[str, Any], level: int) -> dict[str, Any]:
    """A label is painted, but pyvis may take a title for HTML. So a title holds no words of the file."""
    mark = "" if data.get("exact") else "≥ "
    figures = {"total_ops": format_ops, "total_bytes": format_bytes}
    costs = [mark + spell(data[key]) for key, spell in figures.items() if data.get(key) is not None]
    shape = "[…]" if data.get("shape") is None else f"[{','.join(map(str, data['shape']))}]"
    tensor = f"{data.get('dtype') or ''}{shape}" if data.get("outputs") else ""
    return {
        "id": name,
        "label": "\n".join(map(printable, filter(None, [data.get("op"), str(name), tensor]))),
        "title": ", ".join(costs) or "Its cost is unknown",
        "level": level,
        "shape": "box",
        "color": light(header_colour(data.get("family"))),
        "font": {"color": light("on-colour")},
        "widthConstraint": {"maximum": CARD_WIDTH},
    }
