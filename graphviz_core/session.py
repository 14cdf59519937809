"""The options, and the one sequence that the API, the commands and the app all follow: load, size, fold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.dialects.loading import load
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import only_if
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rules.declaration import Rule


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
            *(f"--input={name}={shape_text(dims)}" for name, dims in self.inputs.items()),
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


def shape_text(dims: Sequence[int | None]) -> str:
    return ",".join("?" if size is None else str(size) for size in dims)


def read(source: Source, options: Options) -> Model:
    return load(
        source.content,
        name=source.name if isinstance(source.content, bytes) else None,  # else errors give the path
        signature=options.signature,
        freeze=options.freeze,
        as_saved=options.as_saved,
        fetch=options.fetch if options.freeze else None,
    )


class Session:
    """A model under some options. Making one raises `FoldlensError` if an option does not fit it."""

    def __init__(self, loaded: Model, options: Options, source: Source | None = None) -> None:
        self.loaded = loaded  # before any sizes are put in
        self.options = options
        self.source = source
        self.fetches = choose_fetches(loaded, options.fetch, options.no_fetch)
        self.model = with_inputs(loaded, options.inputs, options.dims, self.fetches)

    @staticmethod
    def open(source: Source, options: Options) -> "Session":
        return Session(read(source, options), options, source)

    def with_options(self, options: Options) -> "Session":
        """The file is read again only if the options ask for another part of it."""
        old, new = (
            (each.signature, each.freeze and list(each.fetch), each.as_saved)
            for each in (self.options, options)
        )
        return (
            Session.open(self.source, options)
            if self.source and old != new
            else Session(self.loaded, options, self.source)
        )

    def inspect(self) -> Inspection:
        return Inspection(self.model, self.fetches)

    def fold(self, progress: Callable[[int], None] | None = None) -> History:
        options = self.options
        return fold(
            self.model,
            self.fetches,
            options.profile,
            options.disable,
            options.stop_after,
            progress,
            options.rules,
        )

    @property
    def frozen(self) -> Callable[[], Model] | None:
        """Opens the same model with `--freeze`, where that is still to be had."""
        has_weights = self.model.is_saved_model or self.model.stored is not None
        if not (self.source and has_weights) or self.options.freeze or self.options.as_saved:
            return None
        return lambda: self.with_options(replace(self.options, freeze=True)).model
