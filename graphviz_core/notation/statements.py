"""Reading the statements of one graph as drafts of nodes."""

import ast
from collections.abc import Collection

from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import SAVED_SHAPES, Node, OpaqueAttr, Ref
from graphviz_core.notation.attributes import (
    DTYPES,
    keywords,
    list_items,
    read_dtype,
    read_name,
    read_sizes,
    read_tensor,
)
from graphviz_core.notation.drafts import Completed, Draft, Input
from graphviz_core.notation.literals import NAMED_NUMBERS, is_literal, read_literal
from graphviz_core.notation.syntax import (
    MAX_NAME_LENGTH,
    MAX_NESTING,
    MAX_NOTATION_NODES,
    TOO_DEEP,
    Mistake,
    dotted_name,
    quoted_name,
    suggestion,
)
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature


class GraphReader:
    """For the main graph, or for the body of one function."""

    def __init__(
        self, opset: OpSet, functions: Collection[str], nodes_elsewhere: int, *, is_function: bool
    ) -> None:
        self.opset = opset
        self.conventions = opset.notation
        self.functions = functions  # all that the text defines, above or below
        self.is_function = is_function
        self.drafts: list[Draft] = []
        self.labels: dict[str, str] = {}  # what stands left of `=`, and the node that it means
        self.names = Names(())
        self.most_nodes = MAX_NOTATION_NODES - nodes_elsewhere
        self.depth = 0  # of the call that is being read

    def read(self, statements: list[ast.stmt]) -> None:
        # Every name is declared first, since a loop's back edge refers to a later line.
        for expr, name in [self._declare_statement(statement) for statement in statements]:
            self._node(expr, self.fresh(self._op_name(expr), expr) if name is None else name)

    def declare(self, label: str, name: str | None, where: ast.expr) -> str:
        if label in self.labels or label in NAMED_NUMBERS:
            raise Mistake(where, f"the name {label!r} is taken")
        self.labels[label] = self._claim(label if name is None else name, where)
        return self.labels[label]

    def fresh(self, stem: str, where: ast.expr | ast.stmt) -> str:
        if len(stem) > MAX_NAME_LENGTH:
            raise Mistake(where, f"a name may have at most {MAX_NAME_LENGTH:,} characters")
        if len(self.names) >= self.most_nodes:
            raise Mistake(where, f"a graph in the notation may have at most {MAX_NOTATION_NODES:,} nodes")
        return self.names.fresh(stem)

    def returned(self, statement: ast.Return) -> list[Ref]:
        value = statement.value
        return [*map(self._result, value.elts if isinstance(value, ast.Tuple) else filter(None, [value]))]

    def complete(self) -> Completed:
        return self.conventions.complete(self.drafts, self.opset)

    def _result(self, expr: ast.expr) -> Ref:
        if not is_literal(expr):
            return self.reference(expr, "return")
        self._node(expr, name := self.fresh("return/value", expr))
        return Ref(name)

    def _declare_statement(self, statement: ast.stmt) -> tuple[ast.expr, str | None]:
        match statement:
            case ast.Assign([target], expr) if label := dotted_name(target):
                return expr, self.declare(label, _given_name(expr), target)
            case ast.Assign([ast.Tuple() | ast.List() as target]):
                raise Mistake(target, "a node has one name: write s = Split(...), and then s[0] and s[1]")
            case ast.Expr(ast.Call() as expr):
                given = _given_name(expr)
                return expr, None if given is None else self._claim(given, expr)
            case ast.FunctionDef():
                raise Mistake(statement, "a function cannot be defined inside another")
            case ast.Return():
                raise Mistake(statement, "return is the last line of a function")
        raise Mistake(statement, "expected a node, as in y = Relu(x)")

    def _claim(self, name: str, where: ast.expr) -> str:
        if self.fresh(name, where) != name:
            raise Mistake(where, f"the name {name!r} is taken")
        return name

    def _node(self, expr: ast.expr, name: str) -> None:
        draft = Draft(expr, name, self._op_name(expr), None)
        match expr:
            case _ if is_literal(expr):
                self._hold(draft, expr)
            case ast.Subscript(ast.Name(label) as dtype, sizes) if (
                label in DTYPES or label not in self.labels
            ):
                draft.attrs = {"dtype": read_dtype(dtype), "shape": read_sizes(sizes)}
            case ast.Call(called):
                if quoted_name(called, "op") is None:
                    draft.signature = self._signature(called, draft.op)
                self._call(expr, draft)
            case _:
                raise Mistake(expr, "expected an op, as in Identity(x), or an input, as in float32[2, 3]")
        self.drafts.append(draft)

    def _call(self, call: ast.Call, draft: Draft) -> None:
        written, signature = self._keywords(call, draft), draft.signature
        if self._holds_value(draft):
            self._read_constant(call, written, draft)
            self._read_attributes(written, draft)
            return
        named = (
            {a.name: written.pop(a.name) for a in signature.inputs if a.name in written} if signature else {}
        )
        self._read_attributes(written, draft)
        for argument, group in self.conventions.match_inputs(call, named, draft):
            draft.inputs += [self._input(expr, draft, argument, index) for index, expr in enumerate(group)]

    def _keywords(self, call: ast.Call, draft: Draft) -> dict[str, ast.expr]:
        """Takes in the node's options, and returns the other keywords."""
        written = {}
        for name, expr, where in keywords(call):
            if name not in self.conventions.options or not isinstance(where, ast.keyword):
                written[name] = expr
                known = self._keywords_of(draft, draft.signature) if draft.signature else [name]
                if name not in known and not name.startswith("_"):
                    hint = suggestion(name, known) or f". It has: {', '.join(known)}"
                    raise Mistake(where, f"{draft.op} has no attribute {name!r}{hint}")
            elif name == "device":
                draft.device = read_name(expr)
            elif name == "after":
                items = list_items(expr) if isinstance(expr, ast.List | ast.Tuple) else [expr]
                draft.control_inputs = tuple(self.reference(item, draft.name).node for item in items)
            else:
                draft.options[name] = expr
        return written

    def _keywords_of(self, draft: Draft, signature: OpSignature) -> list[str]:
        extra = ["shape"] if self._holds_value(draft) else [argument.name for argument in signature.inputs]
        return [*signature.attr_kinds, *extra, *self.conventions.options]

    def _holds_value(self, draft: Draft) -> bool:
        return draft.signature is not None and self.opset.traits(Node(draft.name, draft.op)).constant

    def _read_constant(self, call: ast.Call, written: dict[str, ast.expr], draft: Draft) -> None:
        values = call.args + ([written.pop("value")] if "value" in written else [])
        if len(values) != 1:
            raise Mistake(call, f"{draft.op} takes one value, as in {draft.op}([1, 2])")
        self._hold(draft, values[0], written.pop("dtype", None), written.pop("shape", None))

    def _hold(
        self, draft: Draft, value: ast.expr, dtype: ast.expr | None = None, shape: ast.expr | None = None
    ) -> None:
        tensor = read_tensor(value, self.conventions.integer, dtype, shape)
        draft.attrs |= {"dtype": tensor.dtype, "value": tensor}
        draft.guessed_from = None if dtype else value

    def _input(self, expr: ast.expr, consumer: Draft, argument: Argument, position: int) -> Input:
        if not is_literal(expr):
            return Input(self.reference(expr, consumer.name), argument, position)
        label = f"{argument.name}_{position}" if argument.is_list else argument.name
        name = self.fresh(f"{consumer.name}/{label}", expr)
        return Input(Ref(name), argument, position, read_literal(expr))

    def reference(self, expr: ast.expr, consumer: str) -> Ref:
        """The tensor that an input names. A node that is written in place is added."""
        if (label := dotted_name(expr)) is not None:
            if label not in self.labels:
                hint = suggestion(label.replace("/", "."), [key.replace("/", ".") for key in self.labels])
                hint = hint or ". A function sees only its own arguments" * self.is_function
                raise Mistake(expr, f"there is no node named {label.replace('/', '.')!r}{hint}")
            return Ref(self.labels[label])
        match expr:
            case ast.Call(ast.Name("node"), [name], []):
                return Ref(read_name(name))
            case ast.Subscript(ast.Name(label)) if label in DTYPES and label not in self.labels:
                pass
            case ast.Subscript(producer, ast.Constant(int(port))) if port < MAX_NOTATION_NODES:
                if not isinstance(producer, ast.Subscript):
                    return Ref(self.reference(producer, consumer).node, int(port))
                raise Mistake(expr, "a node takes one output number, as in s[1]")
            case ast.Subscript(_, index):
                raise Mistake(index, "expected the number of an output, as in s[1]")
            case ast.List() | ast.Tuple():  # tensors in a list are stacked
                pack = ast.copy_location(ast.Name(self.opset.stack_op), expr)
                expr = ast.copy_location(ast.Call(pack, [expr], []), expr)
        given = _given_name(expr)
        stem = f"{consumer}/{self._op_name(expr)}"
        inner = self.fresh(stem, expr) if given is None else self._claim(given, expr)
        if self.depth == MAX_NESTING:
            raise Mistake(expr, TOO_DEEP)
        self.depth += 1
        self._node(expr, inner)
        self.depth -= 1
        return Ref(inner)

    def _op_name(self, expr: ast.expr) -> str:
        match expr:
            case _ if is_literal(expr):
                return self.opset.constant_op
            case ast.Call(ast.Name(op)):
                return op
            case ast.Call(ast.Call(ast.Name("op"), [op_name], [])):
                return read_name(op_name)
            case ast.Call(called) if path := dotted_name(called):
                return path.replace("/", ".")
            case ast.Call(called):
                raise Mistake(called, "expected the name of an op, such as Relu")
        return self.opset.input_op

    def _signature(self, called: ast.expr, op: str) -> OpSignature | None:
        signature = self.opset.signature(op)
        is_known = signature or op in self.functions
        if not is_known and (reason := self.conventions.unknown_op(op, self.opset)):
            raise Mistake(called, reason)
        return signature

    def _read_attributes(self, written: dict[str, ast.expr], draft: Draft) -> None:
        kinds = {SAVED_SHAPES: "list(shape)", **draft.signature.attr_kinds} if draft.signature else {}
        for name, expr in written.items():
            draft.attrs[name] = value = self.conventions.read_attribute(expr, kinds.get(name))
            if isinstance(value, OpaqueAttr) and not self.opset.is_valid_opaque(value.encoded):
                raise Mistake(expr, "these bytes are not an AttrValue")
            if kinds.get(name) in ("func", "list(func)"):
                self._require_defined(expr)

    def _require_defined(self, functions: ast.expr) -> None:
        """Only a name in quotes may be that of a function which the text lacks."""
        for expr in functions.elts if isinstance(functions, ast.List | ast.Tuple) else [functions]:
            if isinstance(expr, ast.Name) and expr.id not in self.functions:
                hint = suggestion(expr.id, self.functions)
                raise Mistake(expr, f"there is no function named {expr.id!r}{hint}")


def _given_name(expr: ast.expr) -> str | None:
    given = [k.value for k in expr.keywords if k.arg == "name"] if isinstance(expr, ast.Call) else []
    return read_name(given[0]) if given else None
