"""What a real optimizer made of a model: the graph after each of its passes."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from graphviz_core.ir.errors import FoldlensError

if TYPE_CHECKING:
    from graphviz_core.ir.models import Model


class OptimizerFailed(FoldlensError):
    """It crashed, hung or refused the model. The passes that it finished still count."""


@dataclass(frozen=True)
class RealPass:
    name: str
    purpose: str  # in a sentence
    switch: str | None = None  # the setting that turns it off
    round: int = 1
    caveat: str | None = None  # why some of its changes may be those of another pass


Report: TypeAlias = Callable[[str], None]  # it is told what is going on
Snapshots: TypeAlias = Generator[tuple[RealPass, "Model"], None, None]


@dataclass(frozen=True)
class Recording:
    optimizer: str  # as people call it
    about: str  # in a sentence
    snapshots: Callable[[Report], Snapshots]  # one at a time, since each may be as large as the model
    other_runs: Mapping[str, str] = field(default_factory=dict)  # a few words on each, by its `--signature`
    is_live: bool = False  # foldlens runs the optimizer itself
    level: str | None = None
