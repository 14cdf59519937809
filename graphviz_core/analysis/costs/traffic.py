"""How many bytes a tensor takes, and how many a node reads and writes."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Dims, is_static, minimum_size
from graphviz_core.ir.sizes import Size, minimum, total
from graphviz_core.ops.declaration import Cost
from graphviz_core.ops.signatures import Argument, OpSignature

MAX_COUNTED_ELEMENTS = 10**60  # past this, a count could overflow the float that holds its time


class Traffic(NamedTuple):
    read: Size
    written: Size


def tensor_bytes(fact: Fact) -> Size | None:
    """`None` if elements have no fixed size. A handle takes none, and an unknown rank one element."""
    if fact.dtype.kind == "handle":
        return 0
    if fact.dtype.itemsize is None:
        return None
    return fact.dtype.itemsize * (1 if fact.rank is None else fact.size)


def minimum_bytes(fact: Fact) -> int | None:
    """The bytes at the minimum shape."""
    if fact.dtype.itemsize is None or is_absurd(fact):
        return 0 if fact.dtype.kind == "handle" else None
    return fact.dtype.itemsize * _minimum_elements(fact)


def is_absurd(fact: Fact) -> bool:
    return _minimum_elements(fact) > MAX_COUNTED_ELEMENTS


def is_open(fact: Fact) -> bool:
    """Whether its bytes are only a minimum."""
    return fact.dtype.kind != "handle" and not is_static(fact.shape)


def without_scratch(arguments: Sequence[Argument], node: Node, facts: Sequence[Fact]) -> Sequence[Fact]:
    """A workspace whose shape is the device's own affair, as a batch norm has, counts as empty."""
    if all(fact.rank is not None for fact in facts):
        return facts
    scratch = _slots(arguments, node, lambda argument: "reserve" in argument.name)
    return [
        Fact(fact.dtype, (0,)) if slot in scratch and fact.rank is None else fact
        for slot, fact in enumerate(facts)
    ]


def traffic(
    signature: OpSignature, node: Node, cost: Cost, inputs: Sequence[Fact], outputs: Sequence[Fact]
) -> Traffic | None:
    """Each input is read once and each output written once. `None` if some tensor has no byte size."""
    if not cost.moves_data:
        return Traffic(0, 0)
    references = _slots(signature.inputs, node, lambda argument: argument.is_ref)
    data_in = [fact for slot, fact in enumerate(inputs) if slot not in references and _is_data(fact)]
    writes_in_place = any(argument.is_ref for argument in signature.outputs)
    data_out = [] if writes_in_place else list(filter(_is_data, outputs))
    sizes = [size for size in map(tensor_bytes, data_in + data_out) if size is not None]
    if len(sizes) < len(data_in + data_out):
        return None
    read, written = sizes[: len(data_in)], sizes[len(data_in) :]
    # Of a variable, a list or a queue, a node touches as much as the largest tensor that goes in or out.
    if stores := (len(inputs) - len(data_in)) or any(not _is_data(fact) for fact in outputs):
        largest_in, largest_out = (max(sizes, key=_order_of_size, default=0) for sizes in (read, written))
        if _order_of_size(largest_out) > _order_of_size(largest_in):
            read.append(largest_out)
        else:
            written.append(stores * largest_in)
            read.append(stores * largest_in if cost.ops != 0 else 0)
    elif cost.ops == 0 and read and written:
        read[0] = minimum(read[0], total(written))  # a slice or a gather reads only what it copies
    return Traffic(total(read), total(written))


def _minimum_elements(fact: Fact) -> int:
    return _smallest_product(fact.dims) if fact.rank else 1


@lru_cache(maxsize=4096)
def _smallest_product(dims: Dims) -> int:
    return math.prod(map(minimum_size, dims))


def _is_data(fact: Fact) -> bool:
    return fact.dtype.kind != "handle"


def _slots(arguments: Sequence[Argument], node: Node, matches: Callable[[Argument], bool]) -> set[int]:
    by_slot = [argument for argument in arguments for _ in argument.dtypes(node.attrs)]
    return {slot for slot, argument in enumerate(by_slot) if matches(argument)}


def _order_of_size(size: Size) -> tuple[int, bool]:
    return minimum_size(size), not isinstance(size, int)
