"""Making symbols, and giving those of the inputs names that people know."""

import keyword
import re
from collections import Counter
from collections.abc import Hashable, Sequence

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, StoredShape
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import Unranked
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.opset import OpSet

RESERVED = re.compile(r"max|min|n\d+")  # formulas use these, the last for sizes that depend on data

CHANNELS_LAST = {
    2: ("batch", "length"),
    3: ("batch", "length", "features"),
    4: ("batch", "height", "width", "channels"),
    5: ("batch", "depth", "height", "width", "channels"),
}


class Symbols:
    """The same place always gets the same unknown, which is what lets a loop reach a fixed point."""

    def __init__(self, graph: Graph, opset: OpSet) -> None:
        self._sizes: dict[tuple[str, Hashable], Expr] = {}
        self._versions: Counter[str] = Counter()
        self._ranks: dict[tuple[str, Hashable, int], Unranked] = {}
        self._anonymous = 0
        self._by_given_name: dict[str, Expr] = {}
        self._depths: dict[Symbol, int] = {}
        self.passing: set[Symbol] = set()  # those that last for one iteration of some loop
        self.of_inputs: dict[str, Symbol] = {}  # by name, those that the user has since fixed included
        self._name_inputs([node for node in graph if opset.traits(node).input])

    def born_at(self, node: str, place: Hashable, depth: int) -> Expr:
        """`depth` counts the loops around the node. The size may differ on each iteration of any of them."""
        place = place, self._versions.get(node, 0)
        if (size := self._sizes.get((node, place))) is None:
            self._anonymous += 1
            symbol = Symbol(f"n{self._anonymous}", node)
            size = self._sizes[node, place] = Expr.of(symbol)
            if depth:
                self._depths[symbol] = depth
                self.passing.add(symbol)
        return size

    def depth(self, symbol: Symbol) -> int:
        return self._depths.get(symbol, 0)

    def input_axis(self, node: str, axis: int, dims: Sequence[object]) -> Expr:
        if (node, axis) not in self._sizes:
            symbol = Symbol(self._free_name(node, _axis_name(axis, dims)), node, axis)
            self._sizes[node, axis], self.of_inputs[symbol.text] = Expr.of(symbol), symbol
        return self._sizes[node, axis]

    def sizes_in(self, shape: StoredShape) -> tuple[Size | None, ...] | None:
        """Its numbers, and each open size that it names as an input does."""
        if shape.dims is None or not shape.names:
            return shape.dims
        pairs = zip(shape.dims, shape.names, strict=True)
        return tuple(self._by_given_name.get(name or "", size) for size, name in pairs)

    def unranked(self, node: str, place: Hashable) -> Unranked:
        return self._ranks.setdefault((node, place, self._versions.get(node, 0)), Unranked())

    def forget(self, node: str) -> None:
        """From now on the node gets new unknowns."""
        self._versions[node] += 1

    def _name_inputs(self, inputs: Sequence[Node]) -> None:
        """In file order and by the file's own declarations, so that fixing one size renames no other."""
        shapes = {node.name: node.attrs.get("shape") for node in inputs}
        declared = {name: shape for name, shape in shapes.items() if isinstance(shape, StoredShape)}
        for name, shape in declared.items():
            for axis, given in enumerate((shape.original or shape).names):
                if given:
                    self._sizes[name, axis] = self._named(given, name, axis)
        for name, shape in declared.items():
            dims = (shape.original or shape).dims or ()
            for axis, size in enumerate(dims):
                if size is None:
                    self.input_axis(name, axis, dims)
        for name, shape in declared.items():
            if shape.original and shape.original.dims is None:
                for axis in range(len(shape.dims or ())):
                    self.input_axis(name, axis, shape.dims or ())

    def _named(self, given: str, node: str, axis: int) -> Expr:
        """A formula is a Python expression, so a name such as `past + 1` is spelled `past_1`."""
        if given not in self._by_given_name:
            symbol = Symbol(self._free_name(node, _as_word(given)), node, axis)
            self._by_given_name[given], self.of_inputs[symbol.text] = Expr.of(symbol), symbol
        return self._by_given_name[given]

    def _free_name(self, node: str, axis_name: str) -> str:
        name = axis_name
        if name in self.of_inputs:
            name = f"{_as_word(node.rpartition('/')[2])}_{axis_name}"
        if not name.isidentifier() or keyword.iskeyword(name) or RESERVED.fullmatch(name):
            name = f"input_{name}"
        return f"{name}_{len(self.of_inputs)}" if name in self.of_inputs else name


def _as_word(text: str) -> str:
    return re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")


def _axis_name(axis: int, dims: Sequence[object]) -> str:
    names = CHANNELS_LAST.get(len(dims), ("batch",))
    if len(dims) >= 4 and dims[1] in (1, 3) and dims[-1] is None:
        names = (names[0], names[-1], *names[1:-1])
    elif len(dims) == 3 and dims[2] in (1, 3) and dims[:2] == (None, None):
        names = ("height", "width", "channels")  # one image
    return names[axis] if axis < len(names) else f"axis{axis}"
