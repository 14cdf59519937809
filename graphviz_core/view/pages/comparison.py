"""Two graphs and what differs between them, as the Compare page shows it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, TypeAlias

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.explain.diff.attribution import Attribution, Replay, attribute, attribute_to, plain_replays
from graphviz_core.explain.diff.changes import Change, Diff, Kind
from graphviz_core.explain.diff.layers import LayerChange
from graphviz_core.explain.diff.pairing import sized_alike
from graphviz_core.explain.diff.review import KINDS, Review, details_of, name_of, ops_of, status_of
from graphviz_core.explain.verify import verify_diff
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.shortening import shortened
from graphviz_core.ir.wording import only_if, plural, printable
from graphviz_core.rewriting.history import History
from graphviz_core.session import ModelFile, read_alike
from graphviz_core.view.documents import Document
from graphviz_core.view.exports.comment import comment
from graphviz_core.view.exports.report import report_page, review_card
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.renumbered import names_to_draw, redrawn, with_links
from graphviz_core.view.pages.tables import Table
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.panels.checking import verification_panel
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json, annotate
from graphviz_core.view.picture.pictures import Pictures
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import PairViewer

VALUES = "The changes include constants and inputs, which do not count as nodes."

Side: TypeAlias = Literal["open", "folded"] | ModelFile  # the open graph, its folded result, or another


def side_name(document: Document, side: Side) -> str:
    if isinstance(side, ModelFile):
        return side.name
    return document.model.name + f", {document.verb.done}" * (side == "folded")


def compare(document: Document, before: Side, after: Side) -> "Comparison":
    options = document.options

    def model_of(side: Side) -> Model:
        if isinstance(side, ModelFile):
            model = read_alike(side, replace(options, fetch=options.fetch if options.freeze else ()))
            return sized_alike(model, options.inputs, options.dims, options.fetch)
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
        self._old_names = names_to_draw(diff)
        self._originals = {drawn: name for name, drawn in self._old_names.items()}
        self._changes = {
            name: change
            for change in diff.changes
            for name in (change.old and self._old_names[change.old.name], change.new and change.new.name)
            if name
        }
        statuses = {name: status_of(change) for name, change in self._changes.items()}
        super().__init__(*diff.inspections, statuses, device=device)
        self._explains = bool(history or replays or review.attribution)
        self._fetches = history.fetches if history else ()
        self.attribution = Job(
            lambda: (
                review.attribution
                or (attribute_to(history, diff) if history else attribute(diff, (), replays))
            ),
            "Folding the first graph",
        )
        self._verifying = Job(self._verify, "Verifying")

    @cached_property
    def pictures(self) -> Pictures:
        before, after = self._annotated
        titles = list(self.review.names)
        if any(name != drawn for name, drawn in self._old_names.items()):
            before = redrawn(self.diff, self._old_names, before, after)
            titles[0] += ", renumbered"
        return Pictures([before, after], statuses=self.statuses, titles=titles)

    @cached_property
    def _annotated(self) -> list[AnnotatedGraph]:
        return list(map(annotate, self.diff.inspections))

    def drawn_name(self, change: Change | LayerChange) -> str:
        """The node to select for it."""
        if isinstance(change, LayerChange):
            name = change.layer.nodes[-1]
            return name if change.after else self._old_names[name]
        return change.name if change.new else self._old_names[change.name]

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
        return verification_panel(verify_diff(self.diff, self._fetches, progress=self._verifying.activity))

    def _answer_summary(self, measure: str, ranking: str) -> Json:
        diff = self.diff
        layers = [
            blocks.row(name="/".join(each.path), value=each.change, action={"node": self.drawn_name(each)})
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
        nodes = [node for change in diff.changes if (node := change.new or change.old)]
        has_values = diff.before.opset.count_nodes(nodes) < len(nodes)
        same = blocks.text(diff.sameness, "warning" if diff.weights_obstacle else "good")
        head = blocks.title(f"{diff.before.node_count:,} → {plural(diff.after.node_count, 'node')}")
        return blocks.panel(
            [head, blocks.rows(counts) if diff else same, *only_if(has_values, blocks.text(VALUES, "muted"))],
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
        """`step` is the side. The panel has the node under its own name, whatever it is drawn under."""
        side = int(name in self.pictures.sides[1].graph) if step is None else step
        own = name if side else self._originals.get(name, name)
        other = (self.diff.partners if side else self.diff.heirs).get(own, own)
        note = f" It {'was named' if side else 'is renamed to'} {other}." * (other != own)
        panel = self._node_panel(self._annotated[side], own, f"In {self.review.names[side]}.{note}")
        panel = panel if side else with_links(panel, self._old_names)
        if change := self._changes.get(name):
            panel["sections"].insert(1, _change_section(change))
        return panel


def change_table(diff: Diff, changes: Sequence[Change], attribution: Attribution | None) -> Table:
    columns: dict[str, Callable[[Change], str]] = {
        "Change": lambda change: change.kind,
        "Op": ops_of,
        "Can be made by": lambda change: attribution.rule_for(change) if attribution else "",
        "Details": lambda change: details_of(change, diff),
    }
    names = shortened([printable(name_of(change, diff)) for change in changes], 60)
    cells = {heading: [printable(cell(change)) for change in changes] for heading, cell in columns.items()}
    return Table({"Node": names, **cells})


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
