"""Where a trace gets its graphs from: a real optimizer that is run, or files in a row."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.models import Model
from graphviz_core.ir.recordings import RealPass, Recording, Report, Snapshots


def check_optimizer(model: Model, optimizer: str, level: str | None) -> None:
    """Refuses what can be told to be wrong before anything runs."""
    runtime = model.dialect.runtime
    if optimizer != runtime.optimizer:
        raise FoldlensError(
            f"{model.name} is for {runtime.title}, and not for {optimizer!r}. Use --with {runtime.optimizer}."
        )
    if level is not None and not runtime.levels:
        raise FoldlensError(
            f"{runtime.optimizer_title} is run with its default passes, so leave out --level."
        )
    if level is not None and level not in runtime.levels:
        raise no_such("level", level, runtime.levels)
    runtime.require()


def in_a_row(files: Sequence[tuple[str, Callable[[], Model]]]) -> Recording:
    """Each file is one pass. It is given by its name, and a way to open it."""

    def snapshots(report: Report) -> Snapshots:
        for name, read in files:
            report(f"Reading {name}")
            yield RealPass(name, f"What differs between {name} and the file before it."), read()

    return Recording("the later files", "Each file is one pass.", snapshots)


def adjusted(recording: Recording, adjust: Callable[[Model], Model]) -> Recording:
    """With the same done to each of its graphs, as to the first."""

    def snapshots(report: Report) -> Snapshots:
        return ((real_pass, adjust(model)) for real_pass, model in recording.snapshots(report))

    return replace(recording, snapshots=snapshots)
