"""All that inference, the rules and the commit can ask a dialect about a node."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.calls import functions_named_in
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import SAVED_SHAPES, Attrs, Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.conformance import Binding, Fault, bind
from graphviz_core.ops.declaration import Op
from graphviz_core.ops.meanings.calls import RunsFunctions
from graphviz_core.ops.signatures import OpSignature
from graphviz_core.ops.traits import Traits

if TYPE_CHECKING:
    from graphviz_core.notation.conventions import Conventions


class OpSet(ABC):
    """The ops of one dialect, together with the functions of one model."""

    has_control_edges: ClassVar[bool]
    names_values: ClassVar[bool] = False  # users know a tensor by its own name, and a constant as an argument
    hints: ClassVar[frozenset[str]] = frozenset({SAVED_SHAPES})  # attributes that change no result
    derived: ClassVar[frozenset[str]] = frozenset()  # attributes of our own making, which no file holds
    wrapper_scopes: ClassVar[tuple[str, ...]] = ()  # what an exporter names the calls around a model
    constant_op: ClassVar[str]
    input_op: ClassVar[str]
    identity_op: ClassVar[str]
    identities_op: ClassVar[str | None] = None  # what a fetched node with several outputs folds into
    stack_op: ClassVar[str]  # it joins tensors along a new first axis
    argument_op: ClassVar[str]
    result_op: ClassVar[str]

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self.functions = functions
        self._signatures: dict[str, OpSignature | None] = {}
        self._traits: dict[str, Traits] = {}
        self._declared: dict[str, tuple[type[Op], Arithmetic]] = {}
        self._of_node: dict[Node, Binding] = {}
        self._bindings: dict[tuple[str, int], Binding] = {}  # nodes that are alike share their attributes

    # What a dialect fills in

    @abstractmethod
    def op_names(self) -> Iterable[str]: ...

    @abstractmethod
    def declaration(self, op: str) -> type[Op]:
        """For an op that nobody has declared, the base class, which knows nothing."""

    @abstractmethod
    def find_signature(self, op: str) -> OpSignature | None: ...

    @abstractmethod
    def find_traits(self, op: str) -> Traits: ...

    @property
    @abstractmethod
    def notation(self) -> "Conventions": ...

    # Ops

    def signature(self, op: str) -> OpSignature | None:
        """`None` for an unknown op."""
        if op not in self._signatures:
            self._signatures[op] = self.find_signature(op)
        return self._signatures[op]

    def traits(self, node: Node) -> Traits:
        try:
            return self._traits[node.op]
        except KeyError:
            return self._traits.setdefault(node.op, self.find_traits(node.op))

    def binding(self, node: Node) -> Binding | None:
        """`None` for an unknown op."""
        binding = self._of_node.get(node)
        if binding is None and (signature := self.signature(node.op)):
            key = node.op, id(node.attrs)  # `_of_node` keeps them alive, so no others get this id
            if (binding := self._bindings.get(key)) is None:
                binding = self._bindings[key] = self.bind(signature, node.attrs)
            self._of_node[node] = binding
        return binding

    def start_from(self, other: "OpSet") -> None:
        """Take over the bindings that another op set of the same model has worked out."""
        self._bindings |= other._bindings
        self._of_node |= other._of_node

    def bind(self, signature: OpSignature, attrs: Attrs) -> Binding:
        return bind(signature, attrs)

    def fault(self, node: Node, input_dtypes: Sequence[DType] = ()) -> Fault | None:
        """How the node departs from its signature, if it does."""
        binding = self.binding(node)
        return binding.fault(node, input_dtypes) if binding else None

    def output_dtypes(self, node: Node) -> list[DType]:
        binding = self.binding(node)
        return list(binding.output_dtypes) if binding else []

    def meaning(self, node: Node) -> Op:
        """Its shape function, kernel and cost take it for granted that the node has no fatal `fault`."""
        if node.op not in self._declared:
            self._declared[node.op] = self.declaration(node.op), self.arithmetic(node.op)
        binding, (declaration, arithmetic) = self.binding(node), self._declared[node.op]
        meaning = declaration(node, list(binding.output_dtypes) if binding else [])
        if binding:
            meaning.attrs = binding.attrs
        if isinstance(meaning, RunsFunctions):
            meaning.functions = self.functions
        meaning.arithmetic = arithmetic
        return meaning

    def arithmetic(self, op: str) -> Arithmetic:
        """How it computes with floats, from which follows when its result depends on the implementation."""
        return self.declaration(op).arithmetic

    # Effects

    def updates_in_place(self, node: Node) -> bool:
        signature = self.signature(node.op)
        return signature is not None and signature.has_ref_input

    def is_pure(self, node: Node) -> bool:
        """Whether its outputs depend on its inputs alone, and running it has no other effect."""
        signature = self.signature(node.op)
        return signature is not None and not signature.stateful and not self.updates_in_place(node)

    def is_ordinary(self, node: Node) -> bool:
        """Pure, and runs exactly when all of its inputs have: not an input, a call or control flow."""
        traits = self.traits(node)
        if traits.input or traits.call or traits.steers:
            return False
        return self.is_pure(node) and not any(functions_named_in(node.attrs.values()))

    def gives_reference(self, node: Node) -> bool:
        """Whether an output is a variable's own buffer, whose value depends on when it is read."""
        signature = self.signature(node.op)
        return signature is None or any(output.is_ref for output in signature.outputs)

    def references_passed_on(self, node: Node) -> Sequence[Ref]:
        """The inputs whose variable the node's output stands for."""
        return node.inputs[:1] if self.signature(node.op) and self.gives_reference(node) else ()

    # Reading attributes

    def constant_value(self, node: Node | None) -> Tensor | None:
        """The value of a constant, unless it is malformed."""
        value = node.attrs.get("value") if node and self.traits(node).constant else None
        return value if isinstance(value, Tensor) else None

    def saved_shapes(self, node: Node) -> tuple[StoredShape, ...]:
        """One for each output, or none."""
        saved: tuple[StoredShape, ...] = node.attrs.get(SAVED_SHAPES, ())
        return saved if has_kind(saved, "list(shape)") else ()

    def saved_contents(self, node: Node) -> list[tuple[DType, StoredShape]]:
        """What the handle that an input stands for is said to hold."""
        return []

    def value_name(self, node: Node, port: int) -> str:
        """What the file calls an output."""
        return str(node.output(port))

    def written_attrs(self, node: Node) -> Attrs:
        """Those that a user would call its attributes."""
        return node.attrs

    def variable_name(self, variable: Node) -> str:
        """Nodes that give the same name are one variable."""
        return variable.name

    def frame(self, enter: Node) -> str:
        """The name of the loop that the node leads into."""
        return enter.name

    def enters_every_iteration(self, node: Node) -> bool:
        return False

    def loop_condition(self, loop: Node) -> str | None:
        """The function that decides whether a loop goes on. The other is its attribute `body`."""
        return None

    def is_pinned(self, node: Node) -> bool:
        """Whether the file asks optimizers to keep the node."""
        return False

    def is_valid_opaque(self, encoded: bytes) -> bool:
        """Whether these bytes could be written back as the value of an attribute."""
        return False

    # The graph as its author sees it

    def count_nodes(self, nodes: Iterable[Node]) -> int:
        return sum(not self.traits(node).uncounted for node in nodes)

    def is_wrapper(self, name: str) -> bool:
        """Whether it is the name of a scope or a node that an exporter put around a call."""
        return name.rstrip("_:0123456789") in self.wrapper_scopes

    def paths(self, graph: Graph) -> Mapping[str, str]:
        """The place of each node among the scopes, as `encoder/layer.0/MatMul`, unless its name is that."""
        return {}

    # Making and changing nodes

    def typed(self, node: Node, graph: Mapping[str, Node]) -> Node:
        """A new or changed node, with whatever attributes follow from its producers in this graph."""
        return node

    def new_constant(self, name: str, value: Tensor) -> Node:
        return Node(name, self.constant_op, attrs={"dtype": value.dtype, "value": value})

    def new_input(self, name: str, dtype: DType, shape: StoredShape) -> Node:
        return Node(name, self.input_op, attrs={"dtype": dtype, "shape": shape})

    def new_argument(self, name: str, dtype: DType, index: int) -> Node:
        return Node(name, self.argument_op, attrs={"T": dtype, "index": index})

    def new_result(self, name: str, source: Ref, dtype: DType, index: int) -> Node:
        return Node(name, self.result_op, (source,), attrs={"T": dtype, "index": index})

    def new_identity(self, name: str, source: Ref, dtype: DType) -> Node:
        return Node(name, self.identity_op, (source,))

    def new_shape_check(self, name: str, source: Ref, dtype: DType, shape: StoredShape) -> Node:
        """An identity that asserts a shape, where the dialect has one."""
        return self.new_identity(name, source, dtype)

    def named_after(self, new: Node, old: Node, port: int) -> Node:
        """A node that takes the place of one output of another, and of the name that the file gives it."""
        return new

    def with_declared_shape(self, node: Node, shape: StoredShape) -> Node:
        """For an input or an argument."""
        declaration = {SAVED_SHAPES: (shape,)} if self.traits(node).argument else {"shape": shape}
        return replace(node, attrs={**node.attrs, **declaration})

    def without_saved_shapes(self, node: Node) -> Node:
        return replace(
            node, attrs={name: value for name, value in node.attrs.items() if name != SAVED_SHAPES}
        )

    def with_mentions(self, node: Node, renamed: Callable[[str], str | None]) -> Node:
        """The node with other names for the nodes that its hints mention. `None` drops a mention."""
        return node
