"""A condition of a rule, as data. Its words are put together only when somebody asks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_value, short_name
from graphviz_core.rules.context import Attribute, Operand

# What the blamed tensor lacks, which tells "why not?" how to follow the blame upstream.
# Or the model lacks an opset, and the value `needed` says which.
Lack: TypeAlias = Literal["constant", "shape", "opset"]


@dataclass(frozen=True, slots=True)
class Condition:
    holds: bool | None  # `None` if it is not known
    template: str
    found: str  # a template for what was really there
    values: Mapping[str, object]
    blame: Ref | None = None
    lacks: Lack | None = None
    open_sizes: tuple[Size, ...] = ()  # those that stood in the way

    @property
    def text(self) -> str:
        return self._filled(self.template)

    @property
    def detail(self) -> str:
        return self._filled(self.found)

    def _filled(self, template: str) -> str:
        return template.format_map({name: _readable(value) for name, value in self.values.items()})


def _readable(value: object) -> object:
    match value:
        case Tensor():
            return format_value(value)
        case Node():
            return short_name(value.name)
        case Ref():
            return short_name(value.short)
        case Operand():
            return short_name(value.ref.short)
        case Attribute():
            return value.name
        case tuple():
            return format_shape(value)
        case list():
            shown = ", ".join(str(_readable(item)) for item in value[:5]) or "none"
            return f"{shown} and {len(value) - 5:,} more" if len(value) > 5 else shown
    return value
