"""What the notation leaves to a dialect: how a call's inputs, dtypes and options are read and written."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeAlias

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Attrs, Node, Ref
from graphviz_core.notation.attributes import read_attribute
from graphviz_core.notation.drafts import Completed, Draft
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature

Matched: TypeAlias = list[tuple[Argument, list[ast.expr]]]  # what was written for each argument


class Call(NamedTuple):
    """A node as it is to be written."""

    signature: OpSignature | None  # `None` writes it out in full, as op("Name")(...)
    inputs: list[str]
    attrs: dict[str, Any]  # those that a reader would not work out
    options: list[str]


@dataclass
class Surroundings:
    """The graph of a node that is being saved, and the dtypes that a reader knows by that line."""

    graph: Graph
    outputs: Collection[Ref] = ()
    dtypes: dict[str, list[DType]] = field(default_factory=dict)


class Conventions(ABC):
    integer: ClassVar[DType]  # of a literal that nothing else gives a dtype
    options: ClassVar[tuple[str, ...]]  # the keywords of a call that are neither inputs nor attributes
    synonyms: ClassVar[Mapping[str, str]]  # the op that other libraries mean by a name, in lower case
    first_graph: ClassVar[str]  # a text to start from
    cheat_sheet: ClassVar[str]  # a text that shows the syntax
    lists_outputs: ClassVar[bool] = False  # the main graph may end with `return`

    # Reading

    @abstractmethod
    def start(self, empty: Model, header: ast.Call | None) -> Model:
        """The model with what its first line, `dialect(...)`, sets."""

    @abstractmethod
    def unknown_op(self, op: str, opset: OpSet) -> str | None:
        """The mistake in calling an op that has no signature, unless it is taken for a custom op."""

    def read_attribute(self, expr: ast.expr, kind: str | None) -> Any:
        return read_attribute(expr, kind, self.integer)

    @abstractmethod
    def match_inputs(self, call: ast.Call, by_keyword: dict[str, ast.expr], draft: Draft) -> Matched:
        """In the order of the node's inputs. What follows from the match is added to the draft."""

    @abstractmethod
    def complete(self, drafts: list[Draft], opset: OpSet) -> Completed:
        """The nodes of one graph."""

    def finish(self, model: Model) -> Model:
        """Fills in what only the whole model tells."""
        return model

    # Writing

    def header(self, model: Model) -> str | None:
        return None

    def returned(self, model: Model) -> tuple[Ref, ...]:
        """The model's outputs, unless they go without saying."""
        return ()

    @abstractmethod
    def call(self, node: Node, inputs: list[str], opset: OpSet, around: Surroundings | None) -> Call:
        """Without surroundings it is only for display, and need not be read back."""

    def shown_name(self, name: str) -> str | None:
        """For display, a name that Python cannot spell, if it is to be shown as it is."""
        return None

    @abstractmethod
    def kept(self, node: Node, opset: OpSet) -> Attrs:
        """All besides its op and its inputs that saving and loading must leave the same."""
