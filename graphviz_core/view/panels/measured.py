"""Measured time in the panels: of a whole run, and of one node."""

from collections.abc import Sequence

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.ir.wording import format_seconds
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph
from graphviz_core.view.picture.measures import SLOW_MEANS, amounts_of


def run_section(inspection: Inspection) -> Section:
    """Nothing if the model has no measured times."""
    if not (timings := inspection.timings):
        return []
    sentences = [*timings.sentences(inspection.fetched.untimed), SLOW_MEANS]
    return [
        blocks.heading("Measured time", format_seconds(timings.whole_seconds)),
        *map(blocks.text, sentences),
    ]


def group_section(annotated: AnnotatedGraph, names: Sequence[str]) -> Section:
    if not annotated.pace:
        return []
    amount = amounts_of(annotated.add_up(names))["measured"]
    return [blocks.heading("Measured time", amount.text("measured"))]


def node_section(annotated: AnnotatedGraph, name: str, device: Device) -> Section:
    cost, heading = annotated.cost(name), blocks.heading("Measured time")
    if not annotated.pace or (cost.measured_seconds is None and not cost.moves_data):
        return []
    if cost.measured_seconds is None:
        return [heading, blocks.text("Unknown: the runtime fused it, folded it or did not run it.")]
    pace = annotated.pace(device)
    share = cost.measured_seconds / (pace.run_seconds or 1)
    section = [
        heading,
        blocks.stats((format_seconds(cost.measured_seconds), "in one run"), (f"{share:.1%}", "of all nodes")),
    ]
    if slowdown := pace.slowdown(annotated.add_up([name])):
        words = f"That is {slowdown:,.0f} times what its estimate and the rest of the run suggest."
        section.append(blocks.text(words, "warning"))
    return section
