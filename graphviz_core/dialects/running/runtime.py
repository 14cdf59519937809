"""A dialect's real runtime: how to install it, what may be given to it, and the engine that runs it."""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import ClassVar, TypeAlias

from graphviz_core.dialects.running.child_engine import ChildEngine
from graphviz_core.dialects.running.kernels import Run
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.recordings import Recording

SECONDS_TO_OPTIMIZE = 300

Grappler: TypeAlias = Callable[[Model, Sequence[str], str], Model]  # from a model, its fetches and a level


class Runtime(ABC):
    """Only running needs it to be installed, so foldlens's own kernels are given the same program."""

    name: ClassVar[str]  # of its Python package, of foldlens's extra, and for `--engine`
    title: ClassVar[str]
    optimizer: ClassVar[str]  # for `--with`
    optimizer_title: ClassVar[str]
    how_to_profile: ClassVar[str]  # for `--timings`, as a sentence with no full stop
    levels: ClassVar[Sequence[str]] = ()  # of the optimizer
    default_level: ClassVar[str | None] = None

    @property
    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.name) is not None

    @property
    def how_to_install(self) -> str:
        return f"pip install 'foldlens[{self.name}]'"

    def require(self) -> None:
        if not self.is_installed:
            raise FoldlensError(f"This needs {self.title}: {self.how_to_install}")

    # What may be given to it

    @abstractmethod
    def knows(self, op: str) -> bool:
        """Whether the op is one of its own."""

    @abstractmethod
    def is_confined(self, op: str) -> bool:
        """Whether the op is known to reach no file, no network and no Python."""

    def obstacle(self, node: Node, main: Graph) -> str | None:
        """Any further reason why no engine can run the node, and what to do about it."""
        return None

    @abstractmethod
    def prepared(self, cut: Model, whole: Model, fed: Collection[str]) -> Model:
        """A part of a model that runs on its own, with a plain input for each default that is `fed`."""

    def results_of(self, model: Model, node: Node) -> list[Ref]:
        """The outputs whose values the op promises."""
        return [node.output(port) for port in range(max(len(model.opset.output_dtypes(node)), 1))]

    # Running

    @abstractmethod
    def engine(self) -> ChildEngine:
        """With the optimizers off. The caller closes it."""

    @abstractmethod
    def record(self, model: Model, fetches: Sequence[str], level: str | None) -> Recording:
        """Its optimizer's run, which starts when the first graph is asked for. Raises `FoldlensError`."""

    @abstractmethod
    def read_profile(self, data: bytes, model: Model) -> list[Run]:
        """One that was made anywhere, so this needs no runtime. Raises `FoldlensError` with the reason."""

    def grappler(self) -> Grappler:
        """Real Grappler's constant folding. Raises `FoldlensError` where there is none."""
        raise FoldlensError(f"Grappler takes only TensorFlow's graphs, and this model is for {self.title}.")
