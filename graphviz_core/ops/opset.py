"""Looking up what the op of a node means, among the registered ops and a model's own functions."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache

from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import Node
from graphviz_core.dialects.tensorflow import ops as families
from graphviz_core.ops.conformance import Binding, Fault, bind
from graphviz_core.ops.declaration import DECLARED, Op
from graphviz_core.ops.signatures import Argument, OpSignature, signature_of

DIRECT_CALL = "(function)"  # the declaration for a node whose op is the name of a function


@cache
def declarations() -> Mapping[str, type[Op]]:
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"{families.__name__}.{module.name}")
    return DECLARED


class OpSet:
    """TensorFlow's ops, together with the functions of one model."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self.functions = functions
        self._declarations = declarations()
        self._signatures: dict[str, OpSignature | None] = {}
        self._bindings: dict[tuple[str, int], Binding] = {}  # nodes that are alike share their attributes

    @staticmethod
    def of(model: Model) -> "OpSet":
        return OpSet(model.functions)

    def signature(self, op: str) -> OpSignature | None:
        """`None` for an unknown op."""
        if op not in self._signatures:
            function = self.functions.get(op)
            self._signatures[op] = _call_signature(function) if function else signature_of(op)
        return self._signatures[op]

    def declaration(self, op: str) -> type[Op]:
        """For an op that nobody has declared, the base class, which knows nothing."""
        return self._declarations.get(DIRECT_CALL if op in self.functions else op, Op)

    def binding(self, node: Node) -> Binding | None:
        """`None` for an unknown op."""
        key = node.op, id(node.attrs)
        binding = self._bindings.get(key)
        if binding is None and (signature := self.signature(node.op)):
            binding = self._bindings[key] = bind(signature, node.attrs)
        return binding

    def fault(self, node: Node, input_dtypes: Sequence[DType] = ()) -> Fault | None:
        """How the node departs from its signature, if it does."""
        binding = self.binding(node)
        return binding.fault(node, input_dtypes) if binding else None

    def output_dtypes(self, node: Node) -> list[DType]:
        binding = self.binding(node)
        return list(binding.output_dtypes) if binding else []

    def meaning(self, node: Node) -> Op:
        """Its shape function, kernel and cost take it for granted that the node has no fatal `fault`."""
        meaning = self.declaration(node.op)(node, self.output_dtypes(node))
        if binding := self.binding(node):
            meaning.attrs = binding.attrs
        return meaning


def _call_signature(function: Function) -> OpSignature:
    def arguments(names: tuple[str, ...]) -> tuple[Argument, ...]:
        found = [function.body[name].attrs.get("T") for name in names]
        return tuple(
            Argument(name, dtype.base.name if isinstance(dtype, DType) and dtype is not UNKNOWN else None)
            for name, dtype in zip(names, found, strict=True)
        )

    inputs, outputs = arguments(function.arguments), arguments(function.results)
    return OpSignature(function.name, inputs, outputs, {}, {}, {}, function.stateful)
