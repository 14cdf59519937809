"""A file together with the options that it is opened with, which is all that a view depends on."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.profiles import profile_named
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.dialects.tensorflow.left_behind import left_behind
from graphviz_core.dialects.tensorflow.loading import load
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.wording import only_if
from graphviz_core.rules.declaration import Rule
from graphviz_core.view.viewer import ModelViewer


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    content: Path | bytes = field(repr=False)
    about: str = ""


@dataclass(frozen=True)
class Options:
    """Those of the command line, under the same names."""

    signature: str | None = None
    freeze: bool = False
    as_saved: bool = False
    fetch: Sequence[str] = ()
    no_fetch: Sequence[str] = ()
    inputs: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    dims: Mapping[str, int] = field(default_factory=dict)
    profile: str = "safe"
    disable: Sequence[str] = ()
    stop_after: int | None = None
    rules: Sequence[Rule] = ()  # the user's own

    def argv(self) -> list[str]:
        return [
            *only_if(self.signature is not None, f"--signature={self.signature}"),
            *only_if(self.freeze, "--freeze"),
            *only_if(self.as_saved, "--as-saved"),
            *(f"--fetch={name}" for name in self.fetch),
            *(f"--no-fetch={name}" for name in self.no_fetch),
            *(f"--input={name}={_shape_text(dims)}" for name, dims in self.inputs.items()),
            *(f"--dim={name}={size}" for name, size in self.dims.items()),
            *only_if(self.profile != "safe", f"--profile={self.profile}"),
            *(f"--disable={rule}" for rule in self.disable),
            *only_if(self.stop_after is not None, f"--stop-after={self.stop_after}"),
        ]

    def extended(self, argv: Iterable[str]) -> "Options":
        """With the options of a remedy or a switch added. `--enable=RULE` undoes a `--disable`."""
        options = self
        for argument in argv:
            flag, _, value = argument.partition("=")
            name, _, sizes = value.rpartition("=")
            match flag:
                case "--dim":
                    options = replace(options, dims={**options.dims, name: int(sizes)})
                case "--input":
                    options = replace(options, inputs={**options.inputs, name: parse_shape(sizes)})
                case "--no-fetch":
                    options = replace(options, no_fetch=(*options.no_fetch, value))
                case "--profile":
                    options = replace(options, profile=value)
                case "--freeze":
                    options = replace(options, freeze=True)
                case "--disable":
                    options = replace(options, disable=(*options.disable, value))
                case "--enable":
                    options = replace(options, disable=[rule for rule in options.disable if rule != value])
                case _:
                    raise FoldlensError(f"The option {flag} can only be given on the command line.")
        return options


def parse_shape(text: str) -> list[int | None]:
    """`2,?,3`, with or without brackets."""
    typed = text.strip("[]() ").replace(",", " ").replace("x", " ").split()
    sizes = ["?" if size in ("-1", "None") else size for size in typed]
    if not all(size == "?" or (size.isdecimal() and len(size) < 20) for size in sizes):
        raise FoldlensError(f"Write a shape as sizes between commas, such as 2,?,3, not {text!r}")
    return [None if size == "?" else int(size) for size in sizes]


def parse_input(text: str) -> dict[str, list[int | None]]:
    """`name=2,?,3`, or nothing."""
    name, equals, shape = text.rpartition("=")
    if text.strip() and not equals:
        raise FoldlensError(f"Write a name and a shape, as in x=2,224,224,3, not {text!r}")
    return {name.strip(): parse_shape(shape)} if equals else {}


def _shape_text(dims: Sequence[int | None]) -> str:
    return ",".join("?" if size is None else str(size) for size in dims)


class OpenSizes(NamedTuple):
    """What the user can set."""

    symbols: list[str]
    inputs: dict[str, str]  # those of unknown rank, and any that were given a shape, with that shape


class Document:
    """Making one raises `FoldlensError` if the file cannot be read or an option does not fit it."""

    def __init__(self, source: Source, options: Options, loaded: Model | None = None) -> None:
        self.source = source
        self.options = options
        self.loaded = loaded or load(  # before any input sizes are put in
            source.content,
            name=source.name,
            signature=options.signature,
            freeze=options.freeze,
            as_saved=options.as_saved,
            fetch=options.fetch if options.freeze else None,
        )
        fetch = choose_fetches(self.loaded, options.fetch, options.no_fetch)
        self.model = model = with_inputs(self.loaded, options.inputs, options.dims, fetch)
        can_freeze = model.stored is not None and not options.as_saved
        profile_named(options.profile).adjusted(options.disable, options.rules)
        self.viewer = ModelViewer(
            model,
            fetch,
            lambda progress: fold(
                model, fetch, options.profile, options.disable, options.stop_after, progress, options.rules
            ),
            source.about,
            (lambda: Document(source, replace(options, freeze=True)).model) if can_freeze else None,
        )

    def reopened(self, options: Options) -> "Document":
        """The file is read again only if the options ask for another part of it."""
        old, new = (
            (each.signature, each.freeze and list(each.fetch), each.as_saved)
            for each in (self.options, options)
        )
        return Document(self.source, options, self.loaded if old == new else None)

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
        given = {name: _shape_text(dims) or "[]" for name, dims in self.options.inputs.items()}
        return OpenSizes([*self.options.dims, *symbols], dict.fromkeys(unranked, "") | given)

    @cached_property
    def left_behind(self) -> list[str]:
        """What a download of the graph lacks."""
        return left_behind(self.model)

    def command(self) -> str:
        """The command line that opens the same view."""
        content = self.source.content
        path = str(content) if isinstance(content, Path) else self.source.name
        return shlex.join(["foldlens", "view", path, *self.options.argv()])
