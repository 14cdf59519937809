"""The panel of a whole run: what it saved, and the part of each pass and rule in that."""

from graphviz_core.explain.run.passes import PassSummary, pass_totals
from graphviz_core.explain.run.stages import Effect, Stages
from graphviz_core.explain.run.steps import RuleSummary, summarize_rules
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import format_ops, only_if, plural
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.panels.step import effect_section, signed
from graphviz_core.view.picture.annotated_graph import Json


def run_panel(stages: Stages) -> Json:
    history = stages.history
    total = len(history.steps)
    head = [
        blocks.title(
            f"{stages.nodes_left[0]:,} → {plural(stages.nodes_left[-1], 'node')}", badge=history.profile.name
        ),
        *rewriter_choice(history.model, history.profile.name),
        blocks.text(history.profile.promise),
        *(blocks.text(warning, "warning") for warning in history.warnings),
    ]
    if not history.is_complete:
        head.append(blocks.text(f"Folding was stopped after {plural(total, 'step')}.", "warning"))
    verify = blocks.buttons(
        ("Verify the results", {"tab": "verify"}),
        *only_if(
            "grappler" in history.model.dialect.profiles, ("Compare with Grappler", {"tab": "grappler"})
        ),
    )
    outcome = (
        [*effect_section(stages.effect(1, total)), verify] if total else [blocks.text("No rule applies.")]
    )
    passes = pass_totals(stages)
    return blocks.panel(head, outcome, passes_section(passes) if len(passes) > 1 else [], _rules(stages))


def saved(effect: Effect) -> str:
    """Such as `−3 nodes · −1.2 kFLOP`."""
    nodes = signed(effect.nodes, plural(abs(effect.nodes), "node"))
    work = "~" * (not effect.is_exact) + signed(effect.ops, format_ops(abs(effect.ops)))
    return " · ".join([nodes, *only_if(effect.ops, work)])


def rounding_note(summary: PassSummary) -> str:
    count = summary.rounding_steps
    return f"{plural(count, 'step changes', 'steps change')} rounding" if count else ""


def passes_section(passes: list[PassSummary]) -> Section:
    section = [blocks.heading("Passes")]
    for each in passes:
        row = blocks.row(value=plural(len(each.steps), "step"), name=each.name, action={"step": each.first})
        outcome = " · ".join(filter(None, [saved(each.effect), rounding_note(each)]))
        section += [blocks.rows([row]), blocks.text(outcome)]
    return section


def tracing_label(model: Model) -> str:
    """With a verb, since a profile may be named after the optimizer that it copies."""
    return f"Trace {model.dialect.runtime.optimizer_title}"


def rewriter_choice(model: Model, profile: str | None) -> Section:
    """Our profiles, and beside them the real optimizer, which is chosen if no profile is."""
    runtime = model.dialect.runtime
    items = {name: {"apply": [f"--profile={name}"]} for name in model.dialect.profiles}
    if runtime.is_installed:
        items[tracing_label(model)] = {"apply": [f"--with={runtime.optimizer}"]}
    choice = blocks.choice(items.items(), list(items).index(profile or tracing_label(model)))
    missing = f"To step through {runtime.optimizer_title} itself: {runtime.how_to_install}"
    return [choice] if runtime.is_installed else [choice, blocks.text(missing)]


def _rules(stages: Stages) -> Section:
    items = [
        {
            "label": summary.rule,
            "value": f"{_mark(summary, stages)}{summary.steps:,}× · "
            f"{signed(summary.effect.nodes, plural(abs(summary.effect.nodes), 'node'))}",
            "on": True,
            "action": {"tab": "list", "rule": summary.rule},
            "toggle": {"apply": [f"--disable={summary.rule}"]},
        }
        for summary in summarize_rules(stages)
    ]
    items += [
        {"label": rule, "value": "off", "on": False, "toggle": {"apply": [f"--enable={rule}"]}}
        for rule in stages.history.disabled
    ]
    return [blocks.heading("Rules"), {"type": "switches", "items": items}] if items else []


def _mark(summary: RuleSummary, stages: Stages) -> str:
    if not summary.cautions:
        return ""
    return "rounding · " if stages.history.rule_named(summary.rule).rounds else "⚠ "
