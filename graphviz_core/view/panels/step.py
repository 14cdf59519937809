"""The panel of one step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from graphviz_core.explain.run.stages import Effect
from graphviz_core.explain.run.steps import StepStory
from graphviz_core.explain.trace.history import TracedStep
from graphviz_core.ir.names import renamed_node
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.recordings import RealPass
from graphviz_core.ir.wording import format_bytes, format_ops, only_if, plural
from graphviz_core.notation import format_node
from graphviz_core.ops.opset import OpSet
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.picture.labels import first_elements

MOST_DIFF_LINES = 14
MOST_KEPT_CONTROLS = 3
LONGEST_WHOLE_NAME = 24


def step_panel(story: StepStory, real: RealPass | None = None) -> Json:
    """`real` is the pass of a real optimizer that took the step."""
    step, rule = story.step, story.rule

    def link(name: str) -> Json | None:
        return None if step.function else {"node": name}

    checks = blocks.checks(story.conditions)
    if real and isinstance(step, TracedStep):
        title = blocks.title(step.title, badge=real.name, note=step.node, action=link(step.node))
        head = [
            title,
            blocks.text(real.purpose),
            *only_if(real.caveat, blocks.text(f"{real.caveat}", "warning")),
        ]
        ours = blocks.text("It makes the same change, on these conditions. The optimizer’s own may differ.")
        reasons = [blocks.heading("foldlens’s own rule", rule.name), ours, checks] if rule else []
        turn_off = []
    else:
        assert rule is not None
        title = blocks.title(rule.title, badge=rule.name, note=step.node, action=link(step.node))
        head = [title, blocks.text(rule.summary.replace("`", ""))]
        reasons = [blocks.heading("Why it applies", plural(len(story.conditions), "condition")), checks]
        turn_off = [blocks.buttons((f"Turn off {rule.name}", {"apply": [f"--disable={rule.name}"]}))]
    if step.function:
        head.append(blocks.text(f"This is in the function {step.function}."))
    if step.caution:
        head.append(blocks.text(f"Caution: {step.caution}", "warning"))
    values = [
        blocks.row(
            "=" * value.is_result, first_elements(value.tensor), name=value.node, action=link(value.node)
        )
        for value in story.values
    ]
    return blocks.panel(
        head,
        reasons,
        [blocks.heading("Values"), blocks.rows(values, most=8)] if values else [],
        [*effect_section(story.effect), *turn_off],
        _diff(story, story.opset),
    )


def effect_section(effect: Effect) -> Section:
    figures = [
        (signed(effect.nodes, f"{abs(effect.nodes):,}"), "nodes"),
        (signed(effect.ops, format_ops(abs(effect.ops))), "per run"),
        (signed(effect.constant_bytes, format_bytes(abs(effect.constant_bytes))), "of constants"),
    ]
    return [
        blocks.heading("Effect", "" if effect.is_exact else "open sizes at 1, unknown costs left out"),
        blocks.stats(*figures),
    ]


def signed(change: int, size: str) -> str:
    return f"{'+' if change > 0 else '−'}{size}" if change else size


def _diff(story: StepStory, opset: OpSet) -> Section:
    """In the notation, without the scopes that the rewritten node is in, which would bury the rest."""
    scopes = story.step.node.split("/")[:-1]
    prefixes = ["/".join([*scopes[:depth], ""]) for depth in range(len(scopes), 0, -1)]

    def near(name: str) -> str:
        return next((name.removeprefix(prefix) for prefix in prefixes if name.startswith(prefix)), name)

    is_scoped = len(story.step.node) > LONGEST_WHOLE_NAME and bool(prefixes)
    shown = story.diff[:MOST_DIFF_LINES]
    lines = []
    for sign, whole in shown:
        node, remark = _without_kept_controls(whole, [other for _, other in shown])
        text = format_node(_renamed(node, near) if is_scoped else node, opset)
        lines.append(("removed" if sign == "-" else "added", f"{sign} {text}{remark}"))
    if (more := len(story.diff) - MOST_DIFF_LINES) > 0:
        lines.append(("plain", f"and {more:,} more lines"))
    return [blocks.heading("Diff", "names shortened" * is_scoped), blocks.code(lines)]


def _without_kept_controls(node: Node, versions: Sequence[Node]) -> tuple[Node, str]:
    """A long list of control inputs that both versions have would hide the one that changed."""
    others = [other for other in versions if other.name == node.name and other is not node]
    kept = set(node.control_inputs).intersection(others[0].control_inputs if others else ())
    if len(kept) <= MOST_KEPT_CONTROLS:
        return node, ""
    changed = tuple(name for name in node.control_inputs if name not in kept)
    return replace(node, control_inputs=changed), f"  # and after {len(kept):,} more"


def _renamed(node: Node, rename: Callable[[str], str]) -> Node:
    attrs = {name: value for name, value in node.attrs.items() if not name.startswith("_")}
    return replace(renamed_node(node, rename), attrs=attrs)
