"""The arguments and attributes of an op."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.nodes import Attrs


@dataclass(frozen=True, slots=True)
class Argument:
    """An input or an output: one tensor, or a list whose length an attribute gives."""

    name: str
    dtype: str | None = None  # the name of a fixed dtype
    type_attr: str | None = None
    number_attr: str | None = None
    type_list_attr: str | None = None
    is_ref: bool = False

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)

    def dtypes(self, attrs: Attrs) -> list[DType]:
        """A dtype for each of its tensors. A missing or malformed attribute gives an unknown dtype."""
        if self.type_list_attr:
            listed = attrs.get(self.type_list_attr)
            return list(map(_as_dtype, listed)) if isinstance(listed, tuple) else []
        dtype = dtypes.BY_NAME[self.dtype] if self.dtype else _as_dtype(attrs.get(self.type_attr or ""))
        count = attrs.get(self.number_attr) if self.number_attr else 1
        return [dtype] * count if isinstance(count, int) and count <= MAX_NODES else []


@dataclass(frozen=True)
class OpSignature:
    name: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attr_kinds: Mapping[str, str]  # "int", "list(shape)" and so on
    defaults: Attrs
    allowed: Mapping[str, tuple[Any, ...]]  # for the attributes that take only certain values
    stateful: bool
    minimums: Mapping[str, int] = field(default_factory=dict)  # of an int, or of the length of a list

    def input_dtypes(self, attrs: Attrs) -> list[DType]:
        return [dtype for argument in self.inputs for dtype in argument.dtypes(attrs)]

    def output_dtypes(self, attrs: Attrs) -> list[DType]:
        return [dtype for argument in self.outputs for dtype in argument.dtypes(attrs)]

    def input_labels(self, attrs: Attrs) -> list[str]:
        """The argument that each input belongs to: `values[0]`, `values[1]`, `axis`."""
        return _labels(self.inputs, attrs)

    def output_labels(self, attrs: Attrs) -> list[str]:
        return _labels(self.outputs, attrs)

    @cached_property
    def has_ref_input(self) -> bool:
        return any(argument.is_ref for argument in self.inputs)


def _as_dtype(attr: object) -> DType:
    return attr.base if isinstance(attr, DType) else dtypes.UNKNOWN


def _labels(arguments: tuple[Argument, ...], attrs: Attrs) -> list[str]:
    return [
        f"{argument.name}[{index}]" if argument.is_list else argument.name
        for argument in arguments
        for index in range(len(argument.dtypes(attrs)))
    ]
