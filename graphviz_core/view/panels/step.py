"""The panel of one step."""

from graphviz_core.explain.stages import Effect
from graphviz_core.explain.steps import StepStory
from graphviz_core.ir.wording import format_bytes, format_ops
from graphviz_core.view.labels import first_elements
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.subjects import Json

MOST_DIFF_LINES = 14


def step_panel(story: StepStory) -> Json:
    step, rule = story.step, story.rule
    action = None if step.function else {"node": step.node}
    head = [
        blocks.title(rule.title, badge=rule.name, note=step.node, action=action),
        blocks.text(rule.summary),
    ]
    if step.function:
        head.append(blocks.text(f"This is in the function {step.function}."))
    if step.caution:
        head.append(blocks.text(f"Caution: {step.caution}", "warning"))
    count = len(story.conditions)
    values = [
        blocks.row("=" * value.is_result, first_elements(value.tensor), name=value.node)
        for value in story.values
    ]
    turn_off = blocks.buttons((f"Turn off {rule.name}", {"apply": [f"--disable={rule.name}"]}))
    return blocks.panel(
        head,
        [blocks.heading("Why it applies", f"{count} of {count} conditions"), blocks.checks(story.conditions)],
        [blocks.heading("Values"), blocks.rows(values, most=8)] if values else [],
        [*effect_section(story.effect), turn_off],
        _diff(story),
    )


def effect_section(effect: Effect) -> Section:
    figures = [
        (signed(effect.nodes, f"{abs(effect.nodes):,}"), "nodes"),
        (signed(effect.ops, format_ops(abs(effect.ops))), "per run"),
        (signed(effect.constant_bytes, format_bytes(abs(effect.constant_bytes))), "of constants"),
    ]
    return [
        blocks.heading("Effect", "" if effect.is_exact else "with open sizes at 1"),
        blocks.stats(*figures),
    ]


def signed(change: int, size: str) -> str:
    return f"{'+' if change > 0 else '−'}{size}" if change else "0"


def _diff(story: StepStory) -> Section:
    tones = {"-": "removed", "+": "added"}
    lines = [(tones[line.sign], f"{line.sign} {line.text}") for line in story.diff[:MOST_DIFF_LINES]]
    if (more := len(story.diff) - MOST_DIFF_LINES) > 0:
        lines.append(("plain", f"and {more:,} more lines"))
    return [blocks.heading("Diff"), blocks.code(lines)]
