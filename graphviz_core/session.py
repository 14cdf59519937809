"""The options, and the one sequence that the API, the commands and the app all follow: load, size, fold."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from numpy.typing import ArrayLike

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device, choose_device
from graphviz_core.analysis.costs.timings import Timings
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.inference import Inference, infer
from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.dialects.loading import load
from graphviz_core.explain.diff.pairing import sized_alike
from graphviz_core.explain.trace.history import Trace
from graphviz_core.explain.trace.sources import adjusted, check_optimizer, in_a_row
from graphviz_core.files.reading import gunzipped, read_file
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.recordings import Recording, Report
from graphviz_core.ir.wording import clipped, only_if
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rules.declaration import Rule


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A file on disk, or the bytes of one."""

    name: str
    content: Path | bytes = field(repr=False)
    about: str = ""
    later: Sequence["ModelFile"] = ()  # the others, if it is the first of a row

    @cached_property
    def fingerprint(self) -> str:
        """Of an upload, so that it is known when it comes again. A file on disk has none."""
        return f"{zlib.crc32(self.content):08x}" if isinstance(self.content, bytes) else ""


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
    device: Device = DEFAULT_DEVICE
    opset: int | None = None
    using: str | None = None  # `--with`: a real optimizer, in place of the profile
    level: str | None = None
    timings: Timings | None = None  # they are shown only while the other options are those they were made for

    def flags(self) -> list[tuple[str, str | None]]:
        """Each option that is not at its default: the name of its flag, and its value if it takes one."""
        return [
            *only_if(self.signature is not None, ("signature", self.signature)),
            *only_if(self.freeze, ("freeze", None)),
            *only_if(self.as_saved, ("as-saved", None)),
            *only_if(self.opset is not None, ("opset", str(self.opset))),
            *(("fetch", name) for name in self.fetch),
            *(("no-fetch", name) for name in self.no_fetch),
            *(("input", f"{name}={shape_text(dims)}") for name, dims in self.inputs.items()),
            *(("dim", f"{name}={size}") for name, size in self.dims.items()),
            *only_if(self.profile != "safe", ("profile", self.profile)),
            *(("disable", rule) for rule in self.disable),
            *only_if(self.using, ("with", self.using)),
            *only_if(self.level, ("level", self.level)),
            *only_if(self.stop_after is not None, ("stop-after", str(self.stop_after))),
            *only_if(self.device != DEFAULT_DEVICE, ("device", self.device.option)),
        ]

    def argv(self) -> list[str]:
        return [f"--{flag}" if value is None else f"--{flag}={value}" for flag, value in self.flags()]

    def folds_like(self, other: "Options") -> bool:
        """Whether the two differ at most in the device and the timings, which no rewrite depends on."""
        return replace(self, device=other.device).flags() == other.flags() and list(self.rules) == list(
            other.rules
        )

    def extended(self, argv: Iterable[str]) -> "Options":
        """With the options of a remedy or a switch added."""
        options = self
        for argument in argv:
            flag, _, value = argument.removeprefix("--").partition("=")
            options = options.with_flag(flag, value)
        return options

    def with_flag(self, flag: str, value: str) -> "Options":
        """As if `--flag=value` were added to the command line. `enable` undoes a `disable`."""
        match flag:
            case "signature":
                return replace(self, signature=value)
            case "freeze":
                return replace(self, freeze=True)
            case "as-saved":
                return replace(self, as_saved=True)
            case "opset":
                return replace(self, opset=_whole_number(flag, value))
            case "fetch":
                return replace(self, fetch=(*self.fetch, value))
            case "no-fetch":
                return replace(self, no_fetch=(*self.no_fetch, value))
            case "input":
                return replace(self, inputs={**self.inputs, **parse_input(value)})
            case "dim":
                name, _, size = value.rpartition("=")
                return replace(self, dims={**self.dims, name: _whole_number(flag, size)})
            case "profile":
                return replace(self, profile=value, using=None, level=None)
            case "with":
                return replace(self, using=value, profile=Options.profile, disable=())
            case "level":
                return replace(self, level=value)
            case "disable":
                return replace(self, disable=tuple(dict.fromkeys([*self.disable, value])))
            case "enable":
                return replace(self, disable=tuple(rule for rule in self.disable if rule != value))
            case "stop-after":
                return replace(self, stop_after=_whole_number(flag, value))
            case "device":
                return replace(self, device=choose_device(value))
        raise FoldlensError(f"The option --{flag} can only be given on the command line.")


def _whole_number(flag: str, text: str) -> int:
    if not text.isdecimal() or len(text) >= 20:
        raise FoldlensError(f"The option {flag} needs a whole number of 0 or more, not {clipped(text)!r}.")
    return int(text)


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


def read(source: ModelFile, options: Options) -> Model:
    model = load(
        source.content,
        name=source.name if isinstance(source.content, bytes) else None,  # else errors give the path
        signature=options.signature,
        freeze=options.freeze,
        as_saved=options.as_saved,
        fetch=options.fetch if options.freeze else None,
    )
    row = [(each.name, partial(read, each, options)) for each in source.later]
    return replace(model, recording=in_a_row(row)) if row else model


def read_alike(source: ModelFile, options: Options) -> Model:
    """A graph to compare with one under these options. Folding that one may have used up its sizes."""
    plain = replace(options, inputs={}, dims={}, no_fetch=())
    try:
        return Session.open(source, plain).model
    except FoldlensError:  # a graph that was written from a signature has none
        if (
            not options.signature
            or (model := Session.open(source, replace(plain, signature=None)).model).signatures
        ):
            raise
        return model


class Session:
    """A model under some options. Making one raises `FoldlensError` if an option does not fit it."""

    def __init__(self, loaded: Model, options: Options, source: ModelFile | None = None) -> None:
        self.loaded = loaded  # before it is converted, or any sizes are put in
        self.options = options
        self.source = source
        model = loaded if options.opset is None else loaded.dialect.converted(loaded, options.opset)
        self.fetches = choose_fetches(model, options.fetch, options.no_fetch)
        self.model = with_inputs(model, options.inputs, options.dims, self.fetches)

    @staticmethod
    def open(source: ModelFile, options: Options) -> "Session":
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
        return Inspection(self.model, self.fetches).timed(self.timings)

    @property
    def timings(self) -> Timings | None:
        """Those of the options, unless they were made for another model or for other sizes."""
        timings = self.options.timings
        return timings if timings and timings.subject == self._subject else None

    def measured(
        self, feed: Mapping[str, ArrayLike] | None = None, report: Report = lambda remark: None
    ) -> "Session":
        """With the times of some runs in the real runtime, and with open sizes set as they were in those."""
        from graphviz_core.explain.timing.measuring import measure  # few commands need it

        return self._timed(measure(self.model, self.fetches, feed or {}, report))

    def with_profile(self, profile: ModelFile) -> "Session":
        """The same from a runtime's profile."""
        from graphviz_core.explain.timing.profiles import read_timings

        try:
            data = profile.content if isinstance(profile.content, bytes) else read_file(profile.content)
            return self._timed(read_timings(gunzipped(data), profile.name, self.model, self._inference))
        except (FoldlensError, OSError) as error:
            reason = str(error.strerror if isinstance(error, OSError) else error).rstrip(".")
            raise FoldlensError(f"Cannot take timings from {profile.name}: {reason}.") from None

    def _timed(self, timings: Timings) -> "Session":
        """The estimates must be for the same sizes as the times beside them."""
        known, shapes, options = self._inference, timings.inputs, self.options
        symbols = [each for each in known.symbols() if each.node in shapes and known.is_declared(each)]
        dims = {each.text: shapes[each.node][each.axis] for each in symbols if each.axis is not None}
        inputs = {name: shape for name, shape in shapes.items() if self._declared.get(name) is None}
        options = replace(options, inputs={**options.inputs, **inputs}, dims={**options.dims, **dims})
        sized = Session(self.loaded, options, self.source)
        sized.options = replace(options, timings=replace(timings, subject=sized._subject))
        return sized

    @cached_property
    def _inference(self) -> Inference:
        return infer(self.model, self.fetches)

    @property
    def _subject(self) -> object:
        """What a run depends on."""
        options, file = self.options, self.source and (self.source.name, self.source.fingerprint)
        opening = options.signature, options.freeze, options.as_saved, options.opset
        return file, opening, self.fetches, self._declared

    @cached_property
    def _declared(self) -> dict[str, object]:
        """The shape of each input, or `None` if it has no rank."""
        return {node.name: getattr(node.attrs.get("shape"), "dims", None) for node in input_nodes(self.model)}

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

    @cached_property
    def recording(self) -> Recording | None:
        """The run of the optimizer that the options name, or else the graphs that the model came with."""
        options, recorded = self.options, self.loaded.recording
        if options.using:
            check_optimizer(self.model, options.using, options.level)
            return self.model.dialect.runtime.record(self.model, self.fetches, options.level)
        if options.level:
            raise FoldlensError("--level is that of a real optimizer. Name one with --with.")
        if options.profile != Options.profile or options.disable:  # then the first graph is to be folded
            return None
        if recorded and (options.inputs or options.dims):
            return adjusted(
                recorded, lambda later: sized_alike(later, options.inputs, options.dims, options.fetch)
            )
        return recorded

    def trace(self, report: Report = lambda remark: None) -> Trace:
        from graphviz_core.explain.trace.tracer import trace  # a plain fold should not wait for it

        if self.recording is None:
            raise FoldlensError(
                f"There is nothing to trace yet. Add --with {self.model.dialect.runtime.optimizer} to run "
                "that optimizer, or name the graphs that a tool made of this one after it."
            )
        return trace(self.model, self.fetches, self.recording, self.options.stop_after, report)

    def rewrite(self, progress: Callable[[int | str], None]) -> History:
        """A trace if there is one, and else a fold. `progress` is told words, or a count of steps."""
        return self.trace(progress) if self.recording else self.fold(progress)

    @property
    def frozen(self) -> Callable[[], Model] | None:
        """Opens the same model with `--freeze`, where that is still to be had."""
        has_weights = self.model.is_saved_model or self.model.stored is not None
        if not (self.source and has_weights) or self.options.freeze or self.options.as_saved:
            return None
        return lambda: self.with_options(replace(self.options, freeze=True)).model
