"""How TensorFlow spells what the engine asks of a node."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.arithmetic import arithmetic_of
from graphviz_core.dialects.tensorflow.colocation import with_colocation
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.tensorflow.registry import DIRECT_CALL, declarations
from graphviz_core.dialects.tensorflow.signatures import registered_ops, signature_of
from graphviz_core.dialects.tensorflow.traits import ENTERS, traits_of
from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import SAVED_SHAPES, Attrs, Node, Ref, StoredShape
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.conformance import Binding, bind
from graphviz_core.ops.declaration import Op
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature
from graphviz_core.ops.traits import Traits

if TYPE_CHECKING:
    from graphviz_core.notation.conventions import Conventions

VARIABLE_LABELS = ("shared_name", "debug_name")


class TensorFlowOps(OpSet):
    has_control_edges = True
    hints = frozenset({SAVED_SHAPES, "_class", "_input_shapes"})
    wrapper_scopes = ("PartitionedCall", "StatefulPartitionedCall", "Func")
    constant_op, input_op, identity_op, stack_op = "Const", "Placeholder", "Identity", "Pack"
    argument_op, result_op = "_Arg", "_Retval"

    def __init__(self, functions: Mapping[str, Function]) -> None:
        super().__init__(functions)
        self._unlabelled: dict[Hashable, Binding] = {}

    def op_names(self) -> Iterable[str]:
        return registered_ops()

    def declaration(self, op: str) -> type[Op]:
        return declarations().get(DIRECT_CALL if op in self.functions else op, Op)

    def find_signature(self, op: str) -> OpSignature | None:
        return _call_signature(self.functions[op]) if op in self.functions else signature_of(op)

    def find_traits(self, op: str) -> Traits:
        return traits_of(DIRECT_CALL if op in self.functions else op)

    def bind(self, signature: OpSignature, attrs: Attrs) -> Binding:
        """Nodes that differ only in labels share one. A training graph has several for each variable."""
        others = dict(attrs)
        others.pop("_class", None)
        for name in VARIABLE_LABELS if signature.name == "VarHandleOp" else ():
            if isinstance(others.get(name), str):
                del others[name]
        if len(others) == len(attrs):
            return bind(signature, attrs)
        key = signature.name, *others, *map(id, others.values())
        if key not in self._unlabelled:
            self._unlabelled[key] = bind(signature, others)
        return self._unlabelled[key]

    def arithmetic(self, op: str) -> Arithmetic:
        return arithmetic_of(op)

    @property
    def notation(self) -> "Conventions":
        from graphviz_core.dialects.tensorflow.notation.conventions import CONVENTIONS  # few runs need it

        return CONVENTIONS

    def updates_in_place(self, node: Node) -> bool:
        flagged = node.attrs.get("inplace") is True or node.attrs.get("in_place") is True
        return flagged or "inplace" in node.op.lower() or super().updates_in_place(node)

    def references_passed_on(self, node: Node) -> Sequence[Ref]:
        if node.op == "RefSelect":
            return node.inputs[1:]
        return node.inputs if node.op == "RefMerge" else super().references_passed_on(node)

    def saved_contents(self, node: Node) -> list[tuple[DType, StoredShape]]:
        dtypes, shapes = node.attrs.get("_handle_dtypes", ()), node.attrs.get("_handle_shapes", ())
        is_readable = has_kind(dtypes, "list(type)") and has_kind(shapes, "list(shape)")
        return list(zip(dtypes, shapes, strict=False)) if is_readable else []

    def variable_name(self, variable: Node) -> str:
        return shared_name(variable)

    def frame(self, enter: Node) -> str:
        return str(enter.attrs.get("frame_name"))

    def enters_every_iteration(self, node: Node) -> bool:
        return node.op in ENTERS and bool(node.attrs.get("is_constant"))

    def loop_condition(self, loop: Node) -> str | None:
        return getattr(loop.attrs.get("cond"), "name", None)

    def is_pinned(self, node: Node) -> bool:
        return bool(node.attrs.get("_grappler_do_not_remove"))

    def is_valid_opaque(self, encoded: bytes) -> bool:
        try:
            message_class("AttrValue").FromString(encoded)
        except DecodeError:
            return False
        return True

    def new_identity(self, name: str, source: Ref, dtype: DType) -> Node:
        return Node(name, "Identity", (source,), attrs={"T": dtype})

    def new_shape_check(self, name: str, source: Ref, dtype: DType, shape: StoredShape) -> Node:
        return Node(name, "EnsureShape", (source,), attrs={"T": dtype, "shape": shape})

    def without_saved_shapes(self, node: Node) -> Node:
        node, traits = super().without_saved_shapes(node), self.traits(node)
        if (traits.choice or traits.loop) and isinstance(shapes := node.attrs.get("output_shapes"), tuple):
            return replace(node, attrs={**node.attrs, "output_shapes": (StoredShape(None),) * len(shapes)})
        return node

    def with_mentions(self, node: Node, renamed: Callable[[str], str | None]) -> Node:
        return with_colocation(node, renamed)


PLAIN_OPS = TensorFlowOps({})  # for questions that no model's functions bear on
constant_value = PLAIN_OPS.constant_value


def shared_name(variable: Node) -> str:
    """Nodes with the same shared name are one variable."""
    return str(variable.attrs.get("shared_name") or variable.name)


def _call_signature(function: Function) -> OpSignature:
    def arguments(names: tuple[str, ...]) -> tuple[Argument, ...]:
        found = [function.body[name].attrs.get("T") for name in names]
        return tuple(
            Argument(name, dtype.base.name if isinstance(dtype, DType) and dtype is not UNKNOWN else None)
            for name, dtype in zip(names, found, strict=True)
        )

    inputs, outputs = arguments(function.arguments), arguments(function.results)
    return OpSignature(function.name, inputs, outputs, {}, {}, {}, function.stateful)
