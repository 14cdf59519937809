"""A file together with the options that it is opened with, which is all that a view depends on."""

import shlex
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.session import Options, Session, Source, shape_text
from graphviz_core.view.viewer import ModelViewer


class OpenSizes(NamedTuple):
    """What the user can set."""

    symbols: list[str]
    inputs: dict[str, str]  # those of unknown rank, and any that were given a shape, with that shape


class Document:
    """Making one raises `FoldlensError` if the file cannot be read or an option does not fit it."""

    def __init__(self, source: Source, options: Options, session: Session | None = None) -> None:
        self.source = source
        self.options = options
        self.session = session = session or Session.open(source, options)
        self.loaded, self.model = session.loaded, session.model
        self.model.dialect.profile(options.profile, options.disable, options.rules)
        self.viewer = ModelViewer(self.model, session.fetches, session.fold, source.about, session.frozen)

    def reopened(self, options: Options) -> "Document":
        return Document(self.source, options, self.session.with_options(options))

    @cached_property
    def open_sizes(self) -> OpenSizes:
        unranked = [
            node.name
            for node in input_nodes(self.loaded)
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

    def command(self) -> str:
        """The command line that opens the same view."""
        content = self.source.content
        path = str(content) if isinstance(content, Path) else self.source.name
        return shlex.join(["foldlens", "view", path, *self.options.argv()])
