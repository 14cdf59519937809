"""What a dialect provides. The engine reaches it through `model.dialect`, and never imports one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from graphviz_core.files.folders import Folder
from graphviz_core.ir.errors import Diagnostic, FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.passes import Profile
from graphviz_core.rules.declaration import Rule

if TYPE_CHECKING:
    from graphviz_core.dialects.running.runtime import Runtime


@dataclass(frozen=True)
class Opening:
    """Which part of a file to open, and in what form. `load` explains each."""

    signature: str | None = None
    freeze: bool = False
    as_saved: bool = False
    fetch: Sequence[str] | None = None


@dataclass(frozen=True)
class Bundle:
    """A model as a folder."""

    files: Folder  # each is made when it is read
    left_behind: list[str]


class Dialect(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # as people write it
    folder_format: ClassVar[str | None] = None  # what a folder is written as

    # How "why not?" names two root causes, and the remedy for the first
    why_variable: ClassVar[str] = "this variable can change between runs"
    why_stateful: ClassVar[str] = "{op} has state, so it can differ from run to run"
    freezing: ClassVar[str] = "Freeze the variables into constants"

    # Files

    @abstractmethod
    def read(self, source: object, opening: Opening) -> Model:
        """From something `Unpacked`, or an object of the framework's own. Raises `FoldlensError`."""

    @abstractmethod
    def check(self, model: Model) -> Iterable[Diagnostic]:
        """What is wrong with the nodes, each taken by itself."""

    @property
    @abstractmethod
    def writers(self) -> Mapping[str, Callable[[Model], bytes]]:
        """By the ending of a file's name."""

    def files(self, model: Model, name: str) -> Mapping[str, Iterable[bytes | memoryview]] | None:
        """In place of a writer's bytes: the pieces of each file by its name, with the named one last."""
        return None

    def bundle(self, model: Model) -> Bundle:
        """The model in the `folder_format`. Raises `FoldlensError` with the reason if it would not work."""
        raise FoldlensError(f"a model for {self.title} is a file, and not a folder")

    def own_files(self, folder: Path) -> list[str]:
        """Those that an earlier bundle put there."""
        return []

    def what_would_be_lost(self, target: Path) -> str | None:
        """What the file is, if it holds more than a written graph could stand in for."""
        return None

    def left_behind(self, model: Model) -> list[str]:
        """A sentence for each thing that keeps the written graph from doing what the model does."""
        return []

    def stored_values(self, model: Model) -> Mapping[str, Callable[[], list[Tensor]]]:
        """By node, a reader of what the file holds for it beside the graph. It may raise `FoldlensError`."""
        return {}

    # Running

    @property
    @abstractmethod
    def runtime(self) -> "Runtime":
        """The real one, which may not be installed."""

    def versions(self, model: Model) -> list[str]:
        """Such as `opset 18`, if what its ops mean depends on them."""
        return []

    def converted(self, model: Model, opset: int) -> Model:
        """The model in another version of its ops. Raises `FoldlensError`."""
        raise FoldlensError(
            f"Only an ONNX model has an opset, and this is one of {self.title}. Leave out --opset."
        )

    # Graphs

    @abstractmethod
    def opset(self, model: Model | None = None) -> OpSet:
        """With the model's functions, if one is given."""

    @abstractmethod
    def result_sinks(self, model: Model) -> list[str]:
        """The nodes that are results although no signature names them."""

    def housekeeping(self, model: Model) -> frozenset[str]:
        """The nodes that only save, restore and initialize the model."""
        return frozenset()

    def initializers(self, model: Model, fetches: Iterable[str]) -> set[str]:
        """The nodes that no fetch needs, but that must have run once before the fetches can."""
        return set()

    def find_tensor(self, graph: Graph, text: str) -> Ref:
        """The tensor that a user means. Its node may be missing."""
        return Ref(text) if text in graph else Ref.parse(text)

    # Rewriting

    @property
    @abstractmethod
    def rules(self) -> Mapping[str, Rule]: ...

    @property
    @abstractmethod
    def profiles(self) -> Mapping[str, Profile]:
        """`safe` is always one of them."""

    @property
    def folding_profiles(self) -> list[str]:
        """Those that do no more than fold constants, from the most careful to the boldest."""
        return [name for name, profile in self.profiles.items() if profile.only_folds]

    def profile(self, name: str, disable: Iterable[str] = (), own_rules: Iterable[Rule] = ()) -> Profile:
        """Without the disabled rules, and with those of the user's that are for this dialect."""
        if name not in self.profiles:
            raise no_such("profile", name, self.profiles)
        own = [rule for rule in own_rules if rule.serves(self.name)]
        return self.profiles[name].adjusted(self.rules, disable, own)

    @property
    def pruning_rule(self) -> Rule:
        return next(rule for rule in self.rules.values() if rule.kind == "prunes")

    def folding_profiles_with(self, rule: Rule) -> list[str]:
        return [name for name in self.folding_profiles if rule in self.profiles[name].rules()]

    def profiles_with(self, rule: Rule) -> list[str]:
        return [name for name, profile in self.profiles.items() if rule in profile.rules()]
