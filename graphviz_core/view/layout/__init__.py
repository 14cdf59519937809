"""Placing boxes and routing wires. It knows nothing of graphs, ops or cards.

Each frame is laid out on its own, from the inside out, so opening one never rearranges another.
"""
