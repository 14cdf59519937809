"""Runs Graphviz in a process of its own, since it may hang or crash. One line of JSON in, one out."""

import json
import sys

import pygraphviz

for line in sys.stdin:
    graph = pygraphviz.AGraph(string=json.loads(line))
    graph.layout("dot")
    centres = {int(node): float(node.attr["pos"].split(",")[0]) for node in graph}
    print(json.dumps([centres[index] for index in sorted(centres)]), flush=True)
