"""Looking for a rule of ours that makes the very change that a real optimizer made."""

from dataclasses import replace

from graphviz_core.explain.diff.attribution import are_close
from graphviz_core.explain.diff.matching import same_attributes
from graphviz_core.explain.trace.splitting import Change
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.recordings import Recording
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.attempts import try_rule
from graphviz_core.rewriting.commit import commit
from graphviz_core.rewriting.passes import Phase, Profile
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import RuleContext
from graphviz_core.rules.declaration import Rule


def profile_for(recording: Recording, model: Model) -> Profile:
    """Every rule, with what `safe` knows, and free to change results as a real optimizer is."""
    safe = model.dialect.profiles["safe"]
    rules = tuple(dict.fromkeys([*safe.rules(), *model.dialect.rules.values()]))
    everything = replace(safe.passes[0], phases=(Phase("sweep", rules),))
    return Profile(recording.optimizer, recording.about, (everything,), exact=False)


def rule_behind(change: Change, graph: WorkingGraph, context: RuleContext, profile: Profile) -> Rule | None:
    """Each rule that fires at the change's node is carried out, compared and undone."""
    node, (under,) = graph.get(change.node), profile.passes
    only_removes = not change.redirect and change.nodes.get(change.node) is None
    for rule in (each for each in under.rules() if node and each.is_for(node.op)):
        assert node is not None
        rewrite = try_rule(rule, node, Check(context), under.guard)
        if rewrite is None or only_removes != (rule.kind == "prunes"):
            continue
        if only_removes:
            return rule
        before = commit(graph, context.opset, node, rewrite, under.anchor_prefix).before
        ours = replace(change, nodes={name: graph.get(name) for name in before})
        for name, old in before.items():
            if old or name in graph:
                graph.put(name, old)
        if _are_the_same(ours, change, graph, context.opset):
            return rule
    return None


def _are_the_same(ours: Change, theirs: Change, graph: WorkingGraph, opset: OpSet) -> bool:
    """New nodes may have other names, and ours may leave an Identity for a later step to bypass."""

    def after(change: Change, name: str) -> Node | None:
        return change.nodes.get(name, graph.get(name))

    def agree(mine: Node | None, real: Node | None) -> bool:
        if mine is None or real is None:
            return False
        if opset.traits(mine).constant and opset.traits(real).constant:
            return are_close(opset.constant_value(mine), opset.constant_value(real))
        is_alike = mine.op == real.op and len(mine.inputs) == len(real.inputs)
        mine, real = (replace(node, attrs=opset.written_attrs(node)) for node in (mine, real))
        return (
            is_alike and same_attributes(mine, real, opset) and all(map(read_alike, mine.inputs, real.inputs))
        )

    def read_alike(mine: Ref, real: Ref) -> bool:
        made = ours.nodes.get(mine.node)
        if mine == real and mine.node in graph:
            return True
        if made and opset.traits(made).identity and read_alike(made.inputs[0], real):
            return True
        is_new = made is not None and real.node in theirs.nodes
        return is_new and mine.port == real.port and agree(made, after(theirs, real.node))

    if theirs.redirect and not any(node for node in theirs.nodes.values()):
        return False
    if theirs.redirect is None and theirs.node not in ours.nodes:
        return False
    kept = [node for name, node in theirs.nodes.items() if node and name in graph]
    return all(agree(after(ours, node.name), node) for node in kept)
