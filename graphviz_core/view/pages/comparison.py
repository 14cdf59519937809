"""Two graphs and what differs between them, as the Compare page shows it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.explain.diff.attribution import Attribution, Replay, attribute, attribute_to, plain_replays
from graphviz_core.explain.diff.changes import Change, Diff, Kind
from graphviz_core.explain.diff.pairing import sized_alike
from graphviz_core.explain.diff.review import KINDS, Review, details_of, ops_of, status_of
from graphviz_core.explain.verify import verify_diff
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import only_if, plural, printable
from graphviz_core.rewriting.history import History
from graphviz_core.view.documents import Document
from graphviz_core.view.exports.comment import comment
from graphviz_core.view.exports.report import report_page, review_card
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.tables import Table, elided
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.panels.checking import verification_panel
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import PairViewer

Side: TypeAlias = Literal["open", "folded"] | Model  # the open graph, its folded result, or another


def side_name(document: Document, side: Side) -> str:
    if isinstance(side, Model):
        return side.name
    return document.model.name + ", folded" * (side == "folded")


def compare(document: Document, before: Side, after: Side) -> "Comparison":
    options = document.options

    def model_of(side: Side) -> Model:
        if isinstance(side, Model):
            return sized_alike(side, options.inputs, options.dims, options.fetch)
        model = document.model if side == "open" else document.viewer.history.result
        return replace(model, name=side_name(document, side))

    is_our_fold = (before, after) == ("open", "folded") and not document.session.recording
    history = document.viewer.history if is_our_fold else None
    first = model_of(before)
    fetches = tuple(name for name in document.viewer.inspection.fetches if name in first.main)
    own = Replay(options.profile, tuple(options.disable), options.stop_after, tuple(options.rules), fetches)
    review = Review(Diff(first, model_of(after), fetches if options.fetch or options.no_fetch else ()))
    return Comparison(review, history, (own, *plain_replays(first)), options.device)


class Comparison(PairViewer):
    def __init__(
        self,
        review: Review,
        history: History | None = None,
        replays: Sequence[Replay] = (),
        device: Device = DEFAULT_DEVICE,
    ) -> None:
        """`history` is the run that made one of the other, if there was one. Else the replays are tried."""
        self.review, self.changes = review, review.changes
        self.diff = diff = review.diff
        self.card = review_card(review)
        self._changes = {node.name: each for each in diff.changes for node in (each.old, each.new) if node}
        statuses = {name: status_of(change) for name, change in self._changes.items()}
        notes = {old: f"It is renamed to {new}." for old, new in diff.renamed.items()}
        notes |= {new: f"It was named {old}." for old, new in diff.renamed.items()}
        super().__init__(*diff.inspections, statuses, notes, device)
        self._explains = bool(history or replays or review.attribution)
        self._fetches = history.fetches if history else ()
        self.attribution = Job(
            lambda: (
                review.attribution
                or (attribute_to(history, diff) if history else attribute(diff, (), replays))
            ),
            "Folding the first graph…",
        )
        self._verifying = Job(self._verify, "Running both graphs…")

    def find(self, kind: Kind | None, text: str) -> list[Change]:
        """The changes of one kind, or of all, whose name or op has this text."""
        return [
            change
            for change in self.changes
            if kind in (None, change.kind) and text.lower() in f"{change.name} {ops_of(change)}".lower()
        ]

    def page(self, place: Place | None = None) -> str:
        """As a file that works offline."""
        return report_page(self._known_so_far, self, place)

    def comment(self) -> str:
        return comment(self._known_so_far)

    @property
    def _known_so_far(self) -> Review:
        found = self.attribution.result() if self.attribution.has_succeeded else self.review.attribution
        return replace(self.review, attribution=found)

    def _verify(self) -> Json:
        def report(words: str) -> None:
            self._verifying.progress = f"Verifying: {words}"

        return verification_panel(verify_diff(self.diff, self._fetches, progress=report))

    def _answer_summary(self, measure: str, ranking: str) -> Json:
        diff = self.diff
        layers = [
            blocks.row(name="/".join(each.path), value=each.change, action={"node": each.layer.nodes[-1]})
            for each in diff.layers
        ]
        counts = [
            blocks.row(name=KINDS[kind], value=f"{diff.counts[kind]:,}")
            for kind in KINDS
            if diff.counts[kind]
        ]
        counts += only_if(diff.renamed, blocks.row(name="Renamed", value=f"{len(diff.renamed):,}"))
        unchanged = self.pictures.sides[1].count_nodes(diff.partners.keys() - self._changes.keys())
        counts.append(blocks.row(name="Unchanged", value=f"{unchanged:,}"))
        same = blocks.text(diff.sameness, "warning" if diff.weights_obstacle else "good")
        head = blocks.title(f"{diff.before.node_count:,} → {plural(diff.after.node_count, 'node')}")
        return blocks.panel(
            [head, blocks.rows(counts) if diff else same],
            blocks.titled_rows("Layers", layers),
            blocks.titled_rows(
                "Functions", [blocks.row(name=name, value=fate) for name, fate in diff.functions.items()]
            ),
        ) | {"later": {"kind": "explanation"}, "at": 1}

    def _answer_explanation(self) -> Json:
        offer = {"later": {"kind": "verify"}, "offer": "Verify the results"}
        if not self.changes or not self._explains:
            return blocks.panel() | offer
        try:
            attribution = self.attribution.poll()
        except FoldlensError as refusal:
            return (
                blocks.panel([blocks.text(f"The changes cannot be explained. {refusal}", "warning")]) | offer
            )
        return blocks.panel(_explanation(attribution)) | offer

    def _answer_verify(self) -> Json:
        return self._verifying.poll()

    def _answer_node(self, name: str, step: int | None = None) -> Json:
        panel = super()._answer_node(name, step)
        if change := self._changes.get(name):
            panel["sections"].insert(1, _change_section(change))
        return panel


def change_table(changes: Sequence[Change], attribution: Attribution | None) -> Table:
    columns: dict[str, Callable[[Change], str]] = {
        "Node": lambda change: elided(change.name, 60),
        "Change": lambda change: change.kind,
        "Op": ops_of,
        "Can be made by": lambda change: attribution.rule_for(change) if attribution else "",
        "Details": details_of,
    }
    return Table({name: [printable(cell(change)) for change in changes] for name, cell in columns.items()})


def _change_section(change: Change) -> Section:
    lines = [
        line
        for detail in change.details
        for line in (
            ("removed", f"- {detail.label}: {detail.before}"),
            ("added", f"+ {detail.label}: {detail.after}"),
        )
    ]
    return [blocks.heading(KINDS[change.kind]), *only_if(lines, blocks.code(lines))]


def _explanation(attribution: Attribution) -> Section:
    is_whole = attribution.explained and not attribution.unexplained
    return [
        blocks.text(f"{attribution.summary}.", "good" if is_whole else "muted"),
        *(blocks.text(caveat, "muted") for caveat in attribution.caveats),
    ]
