"""What a run of the benchmarks is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import graphviz_core as fl
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.ir.errors import FoldlensError

LARGE = 5_000  # nodes; a larger graph has looser targets


@dataclass(frozen=True)
class GraphFile:
    """A binary GraphDef or ONNX model, so that foldlens and its peer read the very same bytes."""

    name: str
    path: Path
    nodes: int
    fetches: tuple[str, ...] = ()  # without any, foldlens chooses
    dialect: str = "tensorflow"

    @property
    def is_large(self) -> bool:
        return self.nodes > LARGE

    @property
    def arguments(self) -> list[str]:
        return [str(self.path), *(f"--fetch={name}" for name in self.fetches)]


@dataclass(frozen=True)
class Plan:
    graphs: Sequence[GraphFile]
    folder: Path  # for files that go when the run ends
    repeats: int
    generated_sizes: Sequence[int]
    uploads: int
    patience: float  # the seconds after which another ONNX simplifier is stopped


def open_graphs(paths: Sequence[Path], fetch: Sequence[str], folder: Path) -> list[GraphFile]:
    """A graph that has none of the nodes in `fetch` keeps its own results."""
    graphs = []
    for index, path in enumerate(paths):
        model = fl.load(path)
        copy = folder / f"given_{index}{next(iter(model.dialect.writers))}"
        fl.save(model, copy)
        fetches = choose_fetches(model, [name for name in fetch if name in model.main])
        name, nodes = path.absolute().name.partition(".")[0], model.opset.count_nodes(model.main)
        graphs.append(GraphFile(name, copy, nodes, fetches, model.dialect.name))
    for name in fetch:
        if not any(name in graph.fetches for graph in graphs):
            raise FoldlensError(f"None of the graphs has a node named {name!r}.")
    return graphs
