"""What becomes of a node and why, and the folds that a whole graph misses."""

from collections.abc import Sequence
from itertools import groupby, islice, pairwise

from graphviz_core.explain.why.fate import Why
from graphviz_core.explain.why.missed import NONE_MISSED, MissedFold
from graphviz_core.explain.why.remedy import Remedies
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.wording import plural, short_name
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.picture.annotated_graph import Json

MOST_EVENTS = 4
MOST_MISSED = 30
MOST_WAYS_TRIED = 50
HEADINGS = {"kept": "Folding keeps it", "rewritten": "Folding rewrites it", "removed": "Folding removes it"}


def fate_panel(why: Why) -> Json:
    section = [blocks.heading(HEADINGS[why.fate], f"{why.history.profile.name} profile")]
    for event in why.events[-MOST_EVENTS:]:
        step = event.step
        is_own = step.node == why.name
        where = step.label if is_own else f"{step.label} at {short_name(step.node)}"
        section.append(blocks.rows([blocks.row(f"Step {step.index:,}", where, action={"step": step.index})]))
        if is_own and why.fate != "kept":
            section.append(blocks.checks(event.conditions))
        if step.caution:
            section.append(blocks.text(f"Caution: {step.caution}", "warning"))
    if why.fate == "kept":
        return blocks.panel(section + _misses(why), _blockers(why))
    enablers = [
        blocks.row(str(step.index), step.label, name=step.node, action={"step": step.index})
        for step in why.enablers
    ]
    return blocks.panel(section, blocks.titled_rows("Made possible by", enablers))


def blame_path(why: Why) -> list[str]:
    """In the graph as loaded. The causes were traced in the folded one, which skips the nodes that went."""
    causes = why.blockers if why.fate == "kept" else []
    hops = (pair for cause in causes for pair in pairwise(cause.path))
    names = [name for cause in causes for name in cause.path]
    names += [name for user, source in hops for name in _between(why.history.model.main, user, source)]
    return [name for name in dict.fromkeys(names) if name in why.history.model.main]


def _between(graph: Graph, user: str, source: str) -> list[str]:
    """The nodes on a short way from `source` to `user`, if there is one."""
    ways = [[user]] if user in graph else []
    for way in islice(ways, MOST_WAYS_TRIED):
        inputs = [ref.node for ref in graph[way[-1]].inputs if ref.node in graph]
        if source in inputs:
            return way[1:]
        ways += [[*way, name] for name in inputs]
    return []


def _misses(why: Why) -> Section:
    if not why.misses:
        return [blocks.text("No rule applies to it.")]
    nearest, *others = why.misses
    section = [
        blocks.rows([blocks.row("Nearest rule", nearest.rule.name)]),
        blocks.checks(nearest.conditions),
    ]
    also = blocks.text(f"Also tried: {', '.join(miss.rule.name for miss in others)}.")
    return [*section, also] if others else section


def _blockers(why: Why) -> Section:
    section = [blocks.heading("Root cause" if len(why.blockers) == 1 else "Root causes")]
    for node, causes in groupby(why.blockers, key=lambda cause: cause.node):
        section += [blocks.rows([blocks.link(node)]), *(blocks.reason(cause.reason) for cause in causes)]
    if len(path := blame_path(why)) > 1:
        section.append(blocks.buttons(("Show the path of blame alone", {"focus": {"path": path}})))
    return section if why.blockers else []


def remedies_panel(remedies: Remedies) -> Json:
    if not remedies:
        tried = [blocks.heading("None of these made it fold"), *map(blocks.reason, remedies.in_vain)]
        return blocks.panel(tried if remedies.in_vain else [])
    section = [blocks.heading("What makes it fold", "each was tried")]
    for remedy in remedies:
        if remedy.stop_after:  # the app has no control for it
            section.append(blocks.text(f"{remedy.text}: start the app with {' '.join(remedy.argv)}."))
        else:
            section.append(blocks.buttons((remedy.text, {"apply": remedy.argv})))
        examples = " These sizes are examples: set yours under Sizes." * bool(remedy.dims or remedy.inputs)
        section.append(blocks.text(f"Then {remedy.outcome}.{examples}"))
        if remedy.caution:
            section.append(blocks.text(f"Caution: {remedy.caution}", "warning"))
    return blocks.panel(section)


def missed_panel(missed: Sequence[MissedFold]) -> Json:
    if not missed:
        return blocks.panel([blocks.text(NONE_MISSED, "good")])
    head = [
        blocks.heading("Missed folds", plural(len(missed), "cause")),
        blocks.text("Root causes, by how many nodes each keeps from folding. An example shows the remedies."),
    ]
    return blocks.panel(head, *map(_missed_fold, missed[:MOST_MISSED]))


def _missed_fold(miss: MissedFold) -> Section:
    others = f"and {miss.others_like_it:,} more" if miss.others_like_it else ""
    return [
        blocks.heading(
            plural(miss.nodes, "node"), f"{miss.alone:,} for this cause alone" if miss.alone else ""
        ),
        blocks.rows([blocks.link(miss.cause.node, "Cause", others), blocks.link(miss.example, "Example")]),
        blocks.reason(miss.cause.reason),
    ]
