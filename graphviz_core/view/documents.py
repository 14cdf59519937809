"""An open file: a session, and the viewer that draws it."""

import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.wording import printable
from graphviz_core.session import ModelFile, Options, Session, shape_text
from graphviz_core.view.viewer import ModelViewer


class OpenSizes(NamedTuple):
    """What the user can set."""

    symbols: list[str]
    inputs: dict[str, str]  # those of unknown rank, and any that were given a shape, with that shape


class Verb(NamedTuple):
    done: str
    doing: str


@dataclass(frozen=True, eq=False)
class Document:
    source: ModelFile
    session: Session
    viewer: ModelViewer

    @staticmethod
    def open(source: ModelFile, options: Options) -> "Document":
        """Raises `FoldlensError` if the file cannot be read or an option does not fit it."""
        return Document.of(source, Session.open(source, options))

    @staticmethod
    def of(source: ModelFile, session: Session) -> "Document":
        model, options = session.model, session.options
        model.dialect.profile(
            options.profile, options.disable, options.rules
        )  # refuses an unknown name at once
        session.recording  # noqa: B018 (and so does an optimizer that cannot be run)
        viewer = ModelViewer(
            model,
            session.fetches,
            session.rewrite,
            source.about,
            session.frozen,
            options.device,
            session.timings,
        )
        return Document(source, session, viewer)

    def reopened(self, options: Options) -> "Document":
        session = self.session.with_options(options)
        if options.folds_like(self.options) and session.timings is self.session.timings:
            return Document(self.source, session, self.viewer.on(options.device))
        return Document.of(self.source, session)

    @property
    def options(self) -> Options:
        return self.session.options

    @property
    def model(self) -> Model:
        return self.viewer.model

    @property
    def verb(self) -> Verb:
        """For what its steps do. A real optimizer does more than fold."""
        return Verb("optimized", "optimizing") if self.session.recording else Verb("folded", "folding")

    @cached_property
    def open_sizes(self) -> OpenSizes:
        unranked = [
            node.name
            for node in input_nodes(self.session.loaded)
            if node.attrs.get("shape") in (None, StoredShape(None))
        ]
        symbols = [
            symbol.text for symbol in self.viewer.inspection.inference.symbols() if symbol.axis is not None
        ]
        given = {name: shape_text(dims) or "[]" for name, dims in self.options.inputs.items()}
        return OpenSizes([*self.options.dims, *symbols], dict.fromkeys(unranked, "") | given)

    @cached_property
    def left_behind(self) -> list[str]:
        """What a download of the graph lacks."""
        return self.model.dialect.left_behind(self.model)

    @cached_property
    def why_no_folder(self) -> str | None:
        """Why the model cannot be written in its dialect's folder format."""
        try:
            self.model.dialect.bundle(replace(self.model, fetches=self.session.fetches))
        except FoldlensError as refusal:
            return printable(str(refusal))
        return None

    def command(self) -> str:
        """The command line that opens the same view."""
        files = self.source, *self.source.later
        paths = [str(each.content) if isinstance(each.content, Path) else each.name for each in files]
        timings = self.session.timings
        timing = [f"--timings={timings.file}" if timings.file else "--measure"] if timings else []
        return shlex.join(["foldlens", "view", *paths, *self.options.argv(), *timing])
