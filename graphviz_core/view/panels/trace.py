"""The panels of a real optimizer's run: its passes, the fate of a node, and what it left unfused."""

from collections.abc import Sequence

from graphviz_core.explain.run.passes import pass_runs
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.contrast import NO_DIFFERENCE, NONE_UNFUSED, Contrast
from graphviz_core.explain.trace.fate import TracedWhy
from graphviz_core.explain.trace.history import Trace
from graphviz_core.ir.wording import only_if, plural, short_name
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.panels.fate import MOST_EVENTS, MOST_MISSED
from graphviz_core.view.panels.run import passes_section, rewriter_choice
from graphviz_core.view.panels.step import effect_section
from graphviz_core.view.picture.annotated_graph import Json

VERBS = {"kept": "keeps", "rewritten": "rewrites", "removed": "removes"}


def trace_panel(trace: Trace, stages: Stages) -> Json:
    total, recording, runtime = len(trace.steps), trace.recording, trace.model.dialect.runtime
    sizes = f"{stages.nodes_left[0]:,} → {plural(stages.nodes_left[-1], 'node')}"
    head = [blocks.title(sizes, badge=recording.optimizer)]
    if recording.is_live:
        head += rewriter_choice(trace.model, None)
    if recording.level:
        levels = [(level, {"apply": [f"--level={level}"]}) for level in runtime.levels]
        head.append(blocks.choice(levels, runtime.levels.index(recording.level)))
    head += [blocks.text(recording.about), *only_if(trace.failure, blocks.text(f"{trace.failure}", "error"))]
    if not trace.is_complete and not trace.failure:
        head.append(blocks.text(f"The trace was stopped after {plural(total, 'step')}.", "warning"))
    verify = blocks.buttons(("Verify the results", {"tab": "verify"}))
    others = [
        blocks.row(f"Run {name}", summary, action={"apply": [f"--signature={name}"]})
        for name, summary in recording.other_runs.items()
    ]
    return blocks.panel(
        head,
        passes_section(pass_runs(stages)) if total else [],
        [*effect_section(stages.effect(1, total)), verify]
        if total
        else [blocks.text("No pass changes the graph.")],
        blocks.titled_rows("Other runs in these dumps", others),
    )


def traced_fate_panel(why: TracedWhy) -> Json:
    trace = why.history
    section = [blocks.heading(f"The optimizer {VERBS[why.fate]} it", trace.recording.optimizer)]
    for event in why.events[-MOST_EVENTS:]:
        step = trace.step(event.step.index)
        section.append(
            blocks.rows([blocks.row(f"Step {step.index:,}", step.label, action={"step": step.index})])
        )
        section.append(blocks.text(f"This {why.verb(step)}: {step.title}."))
    return blocks.panel(section, *map(_contrast, why.contrasts))


def unfused_panel(contrasts: Sequence[Contrast]) -> Json:
    if not contrasts:
        return blocks.panel([blocks.text(NONE_UNFUSED, "good")])
    head = [blocks.heading("Left unfused", plural(len(contrasts), "place"))]
    return blocks.panel(head, *map(_contrast, contrasts[:MOST_MISSED]))


def _contrast(contrast: Contrast) -> Section:
    fusion = contrast.fusion
    there = blocks.row("Fused at", name=fusion.node, action={"step": fusion.index})
    section = [
        blocks.heading("Fused elsewhere", fusion.pass_name),
        blocks.text(fusion.title, "plain"),
        blocks.rows([there, blocks.link(contrast.node, "Not at")]),
    ]
    reasons = [f"{short_name(node)} {here}. There, {other}." for node, here, other in contrast.differences]
    return [*section, *map(blocks.reason, reasons or [NO_DIFFERENCE])]
