"""All that is needed to see one graph as the rules saw it at any step."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.facts_over_time import FactsOverTime, InferredOnce, KeptCurrent, Passed
from graphviz_core.rewriting.passes import Pass, Profile
from graphviz_core.rewriting.timeline import Timeline
from graphviz_core.rewriting.twins import TwinTable
from graphviz_core.rewriting.validity import malformed_nodes
from graphviz_core.rules.context import RuleContext


@dataclass(frozen=True)
class Record:
    timeline: Timeline
    contexts: Mapping[Pass, RuleContext]
    facts: Mapping[Pass, FactsOverTime]
    twins: TwinTable

    @staticmethod
    def start(
        graph: Graph,
        opset: OpSet,
        profile: Profile,
        fetches: Collection[str],
        arguments: Mapping[str, Passed],
        kept: Iterable[str],
    ) -> "Record":
        """Before the first step. `kept` must survive as the fetches do, though nothing waits for them."""

        @cache  # passes that may know the same share their facts
        def facts_under(knowledge: Knowledge, infers_once: bool) -> FactsOverTime:
            if infers_once:
                return InferredOnce(graph, opset, fetches, knowledge)
            return KeptCurrent(graph, opset, fetches, knowledge, arguments)

        facts = {each: facts_under(each.knowledge, each.infers_once) for each in profile.passes}
        pinned = [node.name for node in graph if _is_pinned(node, opset, profile)]
        distinct = {(node.op, id(node.attrs)): node for node in graph}  # alike nodes share attributes
        malformed = malformed_nodes(graph, opset, facts[profile.passes[0]].first.cycles)
        updates_in_place = any(map(opset.updates_in_place, distinct.values()))
        timeline = Timeline(graph)
        twins = TwinTable(timeline, opset)
        contexts = {
            each: RuleContext(
                graph=graph,
                known=facts[each],
                twins=twins,
                opset=opset,
                hooks=each.hooks,
                profile=profile.name,
                exact=profile.exact,
                quirks=each.quirks,
                prefix=each.prefix,
                fetches=set(fetches),
                preserved={*fetches, *pinned, *kept},
                constant_arguments={name: value for name, (_, value) in arguments.items() if value},
                malformed=malformed,
                updates_in_place=updates_in_place,
                overwrites_values=updates_in_place and any(_overwrites(node, opset) for node in graph),
            )
            for each in profile.passes
        }
        return Record(timeline, contexts, facts, twins)

    def context_at(self, step: int, under: Pass | None = None) -> RuleContext:
        """By default, as the first pass sees it."""
        under = under or next(iter(self.contexts))
        return replace(
            self.contexts[under],
            graph=self.timeline.at(step),
            known=self.facts[under].at(step),
            twins=self.twins.at(step),
        )


def _is_pinned(node: Node, opset: OpSet, profile: Profile) -> bool:
    """An input with a default may be fed, though only an exact profile allows for that."""
    traits = opset.traits(node)
    return (traits.input and (profile.exact or not traits.has_default)) or opset.is_pinned(node)


def _overwrites(node: Node, opset: OpSet) -> bool:
    signature = opset.signature(node.op)
    return opset.updates_in_place(node) and not (signature and signature.has_ref_input)
