"""A row of a table of fusions: the rule is tried at the node `y`, and a hit says which ops are left."""

import numpy as np

from graphviz_core.dialects.loading import parse
from graphviz_core.rewriting.driver import fold
from tests.rules.outcomes import Becomes, Fails, Row

SHARED = Fails("nothing outside the pattern needs its inner results")


class Leaves(Becomes):
    """The ops that `deploy` leaves, in any order, less constants and inputs."""

    def __init__(self, ops):
        super().__init__(" ".join(sorted(ops.split())))


class FusionRow(Row):
    def folded(self):
        return fold(parse(self.graph), self.fetch, "deploy")

    def outcome(self):
        outcome = super().outcome()
        if not isinstance(outcome, Becomes):
            return outcome
        result = self.folded().result
        return Leaves(" ".join(node.op for node in result.main if node.inputs))


def fusions(rule, *cases):
    return [FusionRow(rule, graph, expected, "deploy") for graph, expected in cases]


def numbers(*shape):
    """A nested list in which no two neighbours are equal."""
    return (np.arange(np.prod(shape)).reshape(shape) * 7 % 11 / 4 - 1.125).tolist()
