"""A graph that someone is typing: where it starts from, what an edit changed, and the link that holds it."""

import base64
import zlib
from collections.abc import Callable, Iterator, Sequence

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.loading import load, parse
from graphviz_core.explain.why.cutout import cut_out
from graphviz_core.explain.why.fate import Why
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import printable
from graphviz_core.notation import unparse
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rules.declaration import Rule
from graphviz_core.session import ModelFile
from graphviz_core.view.viewer import ModelViewer

MAX_CHARACTERS = 300_000
MAX_NODES = 2_000
MAX_LINK_LENGTH = 8_000  # of the packed graph; longer URLs are cut short by mail and chat programs

WELCOME = """\
# One line for each node.
# None leaves a size open.
x = float32[None, 1, 1, 8]

# Change a 1 in x to 2, and see what stops.
swap = Transpose(x, [0, 2, 1, 3])

sixteen = Const(16.0)
scale = Sqrt(sixteen)
scaled = Mul(swap, scale)
y = Reshape(scaled, [-1, 4])
"""


class Sketch:
    """Making one raises `FoldlensError` if the text is not a graph, or is past a limit."""

    def __init__(self, text: str, profile: str = "safe", rules: Sequence[Rule] = ()) -> None:
        model = parse(_within_limit(text))
        if not 0 < len(model.main) <= MAX_NODES:
            raise FoldlensError(f"A graph here needs from 1 to {MAX_NODES:,} nodes, such as x = float32[3].")
        self.history = fold(model, profile=profile, rules=rules)
        self.viewer = ModelViewer.of(self.history)

    @property
    def rewrites(self) -> list[Step]:
        """The steps, without those that only tidy up."""
        return [step for step in self.history.steps if not step.is_housekeeping]

    def lost_since(self, earlier: "Sketch") -> Iterator[Attempt]:
        """The rules that fired before the edit and no longer do, each with the condition that stops it."""
        still = {(step.rule, step.node) for step in self.rewrites}
        for step in earlier.rewrites:
            if (step.rule, step.node) not in still and step.node in self.history.model.main:
                misses = Why(self.viewer.stages, step.node).misses
                yield from (miss for miss in misses if miss.rule.name == step.rule)


class Playground:
    """The text may have a mistake. The sketch is then that of the last text that had none."""

    def __init__(self, rules: Sequence[Rule] = ()) -> None:
        self.rules = rules
        self.text, self.profile = WELCOME, "safe"
        self.sketch = Sketch(WELCOME)  # without the user's rules, which may be broken
        self.mistake: FoldlensError | None = None
        self.lost: list[Attempt] = []
        self.starts = 0  # counts the times that the text was replaced
        self.edit(WELCOME)

    def edit(self, text: str, profile: str | None = None) -> None:
        self.text, self.profile = text, profile or self.profile
        try:
            sketch = Sketch(text, self.profile, self.rules)
            self.sketch, self.lost, self.mistake = sketch, list(sketch.lost_since(self.sketch)), None
        except FoldlensError as error:
            self.mistake = error

    def start(self, make_text: Callable[[], str], profile: str = "safe") -> None:
        """Begin afresh. If the text cannot be had, what was typed stays."""
        self.starts += 1
        try:
            self.edit(make_text(), dialect_named().profile(profile).name)
        except FoldlensError as error:
            self.mistake = error
        self.lost = []


def sample_text(sample: ModelFile) -> str:
    """A sample in the notation keeps its comments."""
    if sample.name.endswith(".fl") and not isinstance(sample.content, bytes):
        return sample.content.read_text("utf-8")
    return _within_limit(unparse(load(sample.content, name=sample.name)))


def cutout_text(viewer: ModelViewer, node: str) -> str:
    cutout = cut_out(viewer.stages, node)
    return _within_limit(f"# In the model, {printable(cutout.outcome)}\n{unparse(cutout.model)}")


def pack(text: str) -> str | None:
    """The text in the letters that a URL allows, or `None` if a link cannot hold it."""
    packed = base64.urlsafe_b64encode(zlib.compress(text.encode(errors="replace"), 9)).decode().rstrip("=")
    return packed if len(packed) <= MAX_LINK_LENGTH else None


def unpack(packed: str) -> str:
    damaged = FoldlensError("The graph in this link is damaged, cut short or too large, so it was left out.")
    if len(packed) > MAX_LINK_LENGTH:
        raise damaged
    stream = zlib.decompressobj()
    try:
        text = stream.decompress(base64.urlsafe_b64decode(f"{packed}=="), MAX_CHARACTERS).decode()
    except (ValueError, zlib.error):
        raise damaged from None
    if not stream.eof:
        raise damaged
    return text


def _within_limit(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise FoldlensError(
            f"This graph takes {len(text):,} characters, and the limit here is {MAX_CHARACTERS:,}. "
            "Open it as a file instead."
        )
    return text
