"""Trying one rule on the node `y` of a small graph, and the words in which a table says what happens."""

from dataclasses import dataclass

from graphviz_core.dialects.loading import parse
from graphviz_core.rewriting.attempts import try_rule
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.validity import commit_checked
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.rules.check import Check


@dataclass(frozen=True)
class Fails:
    text: str


@dataclass(frozen=True)
class Unknown:
    text: str


class Becomes:
    """What the touched nodes are afterwards. `CF/` is short for `ConstantFolding/`."""

    def __init__(self, *nodes, caution=False):
        self.nodes, self.caution = set(nodes), caution

    def __eq__(self, other):
        return isinstance(other, Becomes) and vars(self) == vars(other)

    def __repr__(self):
        return f"Becomes({sorted(self.nodes)}, caution={self.caution})"


@dataclass(frozen=True)
class Row:
    rule: str
    graph: str
    expected: object
    profile: str = "aggressive"
    fetch: tuple = ()

    def history(self):
        return fold(parse(self.graph), self.fetch, self.profile, stop_after=0)

    def conditions(self):
        history = self.history()
        return history.attempt(history.model.dialect.rules[self.rule], history.model.main["y"], 0).conditions

    def outcome(self):
        history = self.history()
        folding = history.profile.pass_of(history.model.dialect.rules[self.rule])
        context = history.records[None].context_at(0, folding)
        node, check = context.graph["y"], Check(context)
        rewrite = try_rule(history.model.dialect.rules[self.rule], node, check, folding.guard)
        last = self.conditions()[-1]
        assert bool(last.holds) == (rewrite is not None), "recording must not change the decision"
        if rewrite is None:
            return Unknown(last.text) if last.holds is None else Fails(last.text)
        graph = WorkingGraph(context.graph)
        touched = commit_checked(graph, context.opset, node, rewrite, folding.anchor_prefix).before
        return Becomes(*(sketch(name, graph.get(name)) for name in touched), caution=bool(check.caution))


def sketch(name, node):
    if node is None:
        return f"{name} is gone"
    inputs = [ref.short for ref in node.inputs] + [f"^{control}" for control in sorted(node.control_inputs)]
    if node.op in ("Const", "Constant"):
        value = node.attrs["value"]
        inputs.insert(
            0, str(value.array.tolist()) if value.size <= 8 else f"{value.dtype}{list(value.shape)}"
        )
    return f"{name} = {node.op}({', '.join(inputs)})".replace("ConstantFolding/", "CF/")


def rows(rule, *cases):
    """Each case is a graph and its outcome, and may go on with a profile and the fetches."""
    return [Row(rule, *case) for case in cases]
