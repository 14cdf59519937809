"""The outcome of checking a run: by running the graph, or against real Grappler."""

from graphviz_core.explain.against_grappler import GrapplerComparison
from graphviz_core.explain.verify import Finding, Verification
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.wording import format_value, plural
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.picture.annotated_graph import Json

TONES: dict[str, blocks.Tone] = {"verified": "good", "changed": "error"}


def verification_panel(verification: Verification, switch: str | None = None) -> Json:
    tone = TONES.get(verification.status, "warning")
    finding = verification.change or verification.rounding
    unchecked = [blocks.heading("Not checked", f"{len(verification.unchecked):,}")]
    for name, reason in list(verification.unchecked.items())[:8]:
        unchecked += [blocks.rows([blocks.link(name)]), blocks.reason(reason)]
    return blocks.panel(
        [blocks.heading("Verification"), blocks.text(f"{verification.headline}.", tone)],
        _finding(finding) if finding else [],
        [blocks.heading("To turn that pass off"), blocks.code([("plain", switch)])] if switch else [],
        unchecked if verification.unchecked else [],
        [blocks.text(remark, "muted") for remark in verification.remarks],
    )


def _finding(finding: Finding) -> Section:
    before, after = finding.shown()
    place = str(list(finding.index)) if finding.index else ""
    fed = [blocks.row(name, format_value(value, 3)) for name, value in finding.trial.feeds.items()]
    section = [
        blocks.heading("The difference", finding.trial.name),
        blocks.rows([blocks.link(finding.tensor.node, "Result", place), *fed], most=8),
        blocks.code([("removed", f"- {before}"), ("added", f"+ {after}")]),
    ]
    if step := finding.step:
        section.append(blocks.buttons((f"Go to step {step.index:,}, {step.label}", {"step": step.index})))
    return section


def comparison_panel(comparison: GrapplerComparison) -> Json:
    head = blocks.heading("Real Grappler", f"at its {comparison.level} level")
    if not comparison.disagreements:
        return blocks.panel([head, blocks.text("It does the same to every node.", "good")])
    items = [
        blocks.link(pair.name, value=f"{_outcome(pair.ours)} / {_outcome(pair.theirs)}")
        for pair in comparison.disagreements
    ]
    differ = f"It differs on {plural(len(items), 'node')}. Each row has ours, then Grappler’s."
    return blocks.panel([head, blocks.text(differ, "warning"), blocks.rows(items, most=100)])


def _outcome(node: Node | None) -> str:
    return node.op if node else "removed"
