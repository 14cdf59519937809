"""A graph that someone is typing: where it starts from, what an edit changed, and what it replaced."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphviz_core.dialects.dialect import Dialect
from graphviz_core.dialects.loading import load
from graphviz_core.dialects.saving import serialize
from graphviz_core.explain.why.cutout import cut_out
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import printable
from graphviz_core.notation import unparse
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rules.declaration import Rule
from graphviz_core.session import ModelFile
from graphviz_core.view.pages.sketches import Sketch, read_graph, within_limit
from graphviz_core.view.viewer import ModelViewer

MOST_UNDONE = 10


class Typed(NamedTuple):
    text: str
    profile: str


class Playground:
    """The text may have a mistake. The sketch is then that of the last text that had none."""

    def __init__(self, dialect: Dialect, rules: Sequence[Rule] = ()) -> None:
        self.rules = rules
        self.text, self.profile = first_graph(dialect), "safe"
        self.sketch = Sketch(self.text)  # without the user's rules, which may be broken
        self.mistake: FoldlensError | None = None
        self.refusal: FoldlensError | None = None  # why the last start left the text as it was
        self.lost: list[Attempt] = []
        self.replaced: list[Typed] = []  # the latest is the last
        self.starts = 0  # counts the times that the editor had to be given a text
        self.offered = self.text  # what it started from, which can be had again and so needs no undo
        if rules:
            self.edit(self.text)

    @property
    def dialect(self) -> Dialect:
        return self.sketch.model.dialect

    def edit(self, text: str, profile: str | None = None) -> None:
        self.text, self.profile, self.refusal = text, profile or self.profile, None
        try:
            sketch = Sketch(text, self.profile, self.rules)
            self.sketch, self.lost, self.mistake = sketch, list(sketch.lost_since(self.sketch)), None
            self.profile = sketch.profile
        except FoldlensError as error:
            self.mistake = error

    def start(self, make_text: Callable[[], str], profile: str = "safe") -> None:
        """Begin afresh. If the text cannot be had, what was typed stays."""
        try:
            text = make_text()
        except FoldlensError as error:
            self.starts, self.refusal = self.starts + 1, error
            return
        self.replaced = [*self.replaced, *self._worth_keeping(text)][-MOST_UNDONE:]
        self.offered = text
        self.show(Typed(text, profile))

    def undo(self) -> None:
        """Whatever was typed since is not lost either: it comes back after the older texts."""
        if self.replaced:
            *older, last = self.replaced
            self.replaced = [*self._worth_keeping(last.text), *older]
            self.show(last)

    def show(self, typed: Typed) -> None:
        self.starts += 1
        self.edit(*typed)
        self.lost = []

    def download(self, name: str) -> bytes:
        """Always of the text as it is now. Raises `FoldlensError` if only a `.fl` file can hold that."""
        return (
            self.text.encode(errors="replace")
            if name.endswith(".fl")
            else serialize(read_graph(self.text), name)
        )

    def _worth_keeping(self, successor: str) -> list[Typed]:
        return [Typed(self.text, self.profile)] if self.text not in (self.offered, successor) else []


def first_graph(dialect: Dialect) -> str:
    return dialect.opset().notation.first_graph


def sample_text(sample: ModelFile) -> str:
    """A sample in the notation keeps its comments."""
    if sample.name.endswith(".fl") and not isinstance(sample.content, bytes):
        return sample.content.read_text("utf-8")
    return within_limit(unparse(load(sample.content, name=sample.name)))


def cutout_text(viewer: ModelViewer, node: str) -> str:
    cutout = cut_out(viewer.stages, node)
    return within_limit(f"# In the model, {printable(cutout.outcome)}\n{unparse(cutout.model)}")
