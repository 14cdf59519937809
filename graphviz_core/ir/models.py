"""A model: a main graph, a library of functions and the signatures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.recordings import Recording
from graphviz_core.ir.tensors import Tensor

if TYPE_CHECKING:
    import networkx as nx

    from graphviz_core.dialects.dialect import Dialect
    from graphviz_core.ops.opset import OpSet


@dataclass(frozen=True, eq=False)
class Function:
    """A function, with its body as an ordinary graph.

    Each argument is a node with no input, and each result is a node with one.
    """

    name: str
    body: Graph
    arguments: tuple[str, ...]
    results: tuple[str, ...]
    control_results: tuple[str, ...] = ()  # nodes that run for their effect on every call
    stateful: bool = False
    gradient: str | None = None  # the function that computes its gradient
    source: object = field(default=None, repr=False)


@dataclass(frozen=True)
class Signature:
    """A named way to call a saved model."""

    inputs: Mapping[str, Ref]
    outputs: Mapping[str, Ref]


class StoredState(Protocol):
    """What a file stores beside its graph. It is read when it is asked for."""

    def value_of(self, variable: Node) -> Tensor:
        """The checkpoint's value for a variable of the main graph. Raises `FoldlensError` with the cause."""

    def is_asset(self, value: Tensor) -> bool:
        """Whether a variable's value is only the path of a file beside the model."""

    def with_tables(self, model: "Model") -> "Model":
        """The model, or a folded form of it, filling each table that the file fills from constants."""


@dataclass(frozen=True, eq=False)
class Model:
    main: Graph
    dialect: "Dialect" = field(kw_only=True, repr=False)
    functions: Mapping[str, Function] = field(default_factory=dict)
    signatures: Mapping[str, Signature] = field(default_factory=dict)
    signature: str | None = None  # the one that `main` was cut out for
    outputs: tuple[Ref, ...] = field(default=(), kw_only=True)  # for a dialect without signatures
    fetches: tuple[str, ...] = field(default=(), kw_only=True)  # those that it was folded for
    name: str = "graph"  # for titles: the file's name, without its folder
    container: str = "GraphDef"  # what kind of file it came from
    diagnostics: tuple[Diagnostic, ...] = ()  # what was noticed while loading
    source: object = field(default=None, repr=False)  # the rest of the file, to be written back
    stored: StoredState | None = field(default=None, repr=False)  # none if its checkpoint is not there
    recording: Recording | None = field(default=None, repr=False)  # the later graphs that it came with
    contents: object = field(default=None, repr=False, kw_only=True)  # the whole file, as it was saved
    path: Path | None = field(default=None, repr=False, kw_only=True)  # where it was opened

    @cached_property
    def opset(self) -> "OpSet":
        return self.dialect.opset(self)

    @property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """The main graph in networkx."""
        return self.main.digraph

    @property
    def is_saved_model(self) -> bool:
        return self.container.startswith("SavedModel")

    @cached_property
    def node_count(self) -> int:
        """Of the main graph, as its file would count them."""
        return self.opset.count_nodes(self.main)

    def tensor_name(self, ref: Ref, *, short: bool = False) -> str:
        """What a user calls a tensor of the main graph."""
        if self.opset.names_values:
            return self.opset.value_name(self.main[ref.node], ref.port)
        return (Ref(self.short_name(ref.node), ref.port) if short else ref).short

    @property
    def open_signatures(self) -> list[Signature]:
        return [self.signatures[self.signature]] if self.signature else list(self.signatures.values())

    @cached_property
    def short_names(self) -> dict[str, str]:
        """The names of nodes without an exporter's wrappers, wherever that still names one node."""
        is_wrapper, shortened = self.opset.is_wrapper, defaultdict(list)
        for name in self.main.nodes:
            if is_wrapper(name.partition("/")[0]):
                shortened["/".join(filterfalse(is_wrapper, name.split("/")))].append(name)
        return {
            names[0]: short
            for short, names in shortened.items()
            if len(names) == 1 and short not in self.main
        }

    def short_name(self, name: str) -> str:
        return self.short_names.get(name) or name

    def interface_name(self, ref: Ref) -> str:
        """What callers know an input or an output by."""
        return next((key for key, named in self._interface() if named == ref), None) or self.tensor_name(
            ref, short=True
        )

    def find_tensor(self, text: str) -> Ref:
        """The tensor that a user means, by any name that is shown for it. Its node may be missing."""
        ref = self.dialect.find_tensor(self.main, text)
        if ref.node in self.main:
            return ref
        keyed = {named for key, named in self._interface() if key == text}
        if len(keyed) == 1:
            return keyed.pop()
        shortened = [name for name, short in self.short_names.items() if short == ref.node] or [
            name for name, short in self.short_names.items() if short.partition("/")[2] == ref.node
        ]  # the app also leaves out the scope that is the whole model
        return Ref(shortened[0], ref.port) if len(shortened) == 1 else ref

    def _interface(self) -> Iterator[tuple[str, Ref]]:
        for signature in self.open_signatures:
            yield from (*signature.inputs.items(), *signature.outputs.items())

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self.main):,} nodes, {len(self.functions):,} functions>"
