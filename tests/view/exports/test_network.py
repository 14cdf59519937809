"""The graph for networkx, and its pyvis network."""

import networkx as nx
from pyvis.network import Network

import graphviz_core as fl
from tests.analysis.graphs import counting_loop

DENSE = "x = float32[None, 3]; w = Const(1.0, shape=[3, 4]); y = MatMul(x, w); z = Mystery(y, after=[x])"


def test_nodes_have_shapes_and_costs():
    model = fl.parse(DENSE)
    graph = fl.inspect(model, dims={"batch": 2}).graph
    assert isinstance(graph, nx.MultiDiGraph)
    assert sorted(graph.edges(data="control")) == sorted(model.graph.edges(data="control"))
    facts = {name: [graph.nodes[name][key] for key in ("shape", "dtype", "ops", "bytes")] for name in "yz"}
    assert facts == {"y": [[2, 4], "float32", 48, 4 * (6 + 12 + 8)], "z": [None] * 4}
    assert fl.inspect(model).graph.nodes["y"]["shape"] == ["batch", 4]
    assert "shape" not in model.graph.nodes["y"]


def test_the_network_can_be_styled_and_cut():
    inspection = fl.inspect(fl.parse(DENSE))
    network = inspection.to_pyvis(height="300px")
    assert isinstance(network, Network)
    assert (network.get_nodes(), len(network.get_edges())) == (list("xwyz"), 4)
    network.get_node("y")["color"] = "tomato"
    assert all(words in network.generate_html() for words in ("tomato", "300px"))
    assert sorted(inspection.graph.subgraph("xy").to_pyvis().get_nodes()) == ["x", "y"]


def test_a_loop_is_drawn_from_top_to_bottom():
    network = fl.inspect(fl.parse(counting_loop("start = float32[2]", "new = Neg(old)"))).to_pyvis()
    levels = [network.get_node(name)["level"] for name in ("start", "now", "switch", "new", "next_")]
    assert levels == sorted(set(levels))
