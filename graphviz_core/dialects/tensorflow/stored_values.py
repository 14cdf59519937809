"""What a file stores beside its graph: the values of variables, and the entries of tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE
from graphviz_core.dialects.tensorflow.left_behind import FIXED_TABLES, MUTABLE_TABLES
from graphviz_core.dialects.tensorflow.opset import constant_value
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor


@dataclass(frozen=True)
class StoredValues:
    model: Model

    def readers(self) -> dict[str, Callable[[], list[Tensor]]]:
        return {node.name: partial(self._tensors_of, node) for node in self.model.main if self._holds(node)}

    def _holds(self, node: Node) -> bool:
        """Outside a SavedModel, what fills a fixed table is in the graph, and is compared with it."""
        is_cut_off_table = node.op in FIXED_TABLES and self.model.is_saved_model
        return node.op in VARIABLES or node.op in MUTABLE_TABLES or is_cut_off_table

    def _tensors_of(self, node: Node) -> list[Tensor]:
        """Raises `FoldlensError`."""
        name, stored = self.model.name, self.model.stored
        if node.op not in VARIABLES:
            return self._entries(node)
        if stored is None:
            raise FoldlensError(f"{name} has no values for its variables")
        try:
            value = stored.value_of(node)
        except FoldlensError as error:
            raise FoldlensError(f"in {name}, {error}") from error
        if stored.is_asset(value):
            raise FoldlensError(f"{name} keeps some in asset files")
        return [value]

    def _entries(self, table: Node) -> list[Tensor]:
        graph = self._filled.main
        fills = [node for node in graph.consumers(table.name) if node.op in FILLS_A_TABLE]
        if not fills:
            raise FoldlensError(f"no constants fill the table {table.name!r} of {self.model.name}")
        sources = [sorted(graph.needed_by([ref.node])) for fill in fills for ref in fill.inputs[1:]]
        return [value for names in sources for name in names if (value := constant_value(graph[name]))]

    @cached_property
    def _filled(self) -> Model:
        is_filled = any(node.op in FILLS_A_TABLE for node in self.model.main)
        return (
            self.model.stored.with_tables(self.model) if self.model.stored and not is_filled else self.model
        )
