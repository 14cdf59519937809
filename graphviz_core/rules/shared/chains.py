"""The rule that makes one node of a chain of reshapes and transposes.

It follows each axis of the chain's input. After any move, an axis is a group of those, in order.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.polynomials import exact_quotient
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, product
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Become, Rewrite
from graphviz_core.rules.interfaces import Identity, Reshape, ReshapeLike, Transpose
from graphviz_core.rules.shared.moves import gates_of, is_read_only_by, moved, require_no_variable
from graphviz_core.rules.shared.rearranging import permutation

Groups: TypeAlias = list[list[int]]
ShapeAfter: TypeAlias = Callable[[Node, Dims, Check], Dims | None]

MAX_MOVES = 6
PRIMES = (1009, 1013, 1019, 1021, 1031)  # they stand for open sizes, since their products tell them apart

SWAPPED = "x = float32[None, 4, 5, 6]; t = Transpose(Reshape(x, [-1, 5, 6]), [0, 2, 1])"


@shared_rule(
    "collapse-moves",
    on=[ReshapeLike, Transpose],
    title="Make one node of reshapes and transposes",
    example=f"{SWAPPED}; y = Reshape(t, [-1, 4, 6, 5])",
    near_miss=f"{SWAPPED}; y = Reshape(t, [-1, 4, 5, 6])",
)
def collapse_moves(node: Node, check: Check) -> Rewrite:
    """If a chain of reshapes and transposes only reorders axes, or reorders nothing, one node can do it."""
    chain = _chain_to(node, check)
    check.require(len(chain) > 1, "it alone reads another reshape or transpose")
    found = None
    while len(chain) > 1 and not (found := _as_one_move(chain, check)):
        del chain[0]
    check.require(bool(found), "together they do what one transpose or one constant reshape does")
    assert found is not None
    require_no_variable(check.operands(chain[0])[0], check)
    return replace(found, after=gates_of(chain), dropped="forget")


def _chain_to(node: Node, check: Check) -> list[Node]:
    chain = [node]
    while len(chain) < MAX_MOVES:
        before = check.operands(chain[0])[0].producer
        is_move = check.implements(before, ReshapeLike, Transpose)
        if not is_move or not is_read_only_by(before, {chain[0].name}, check):
            break
        chain.insert(0, before)
    return chain


def _as_one_move(chain: Sequence[Node], check: Check) -> Become | None:
    node, x = chain[-1], check.operands(chain[0])[0]
    if x.fact.rank is None or 0 in x.fact.dims:
        return None
    dims, result = x.fact.dims, check.result(node)
    if not any(check.implements(move, Transpose) for move in chain):
        return None if result.rank is None else _reshaped(chain, result.dims, check)
    inferred = _follow(chain, dims, _inferred_shape, check)
    stages = inferred or _follow(chain, dims, _intended_shape, check)
    if not stages or not (inferred or _holds_when_empty(chain, stages, dims, check)):
        return None
    groups = stages[-1]
    order = [axis for group in groups for axis in group]
    if order == sorted(order):
        return _reshaped(chain, _sizes_of(groups, dims), check)
    if len(groups) != len(dims) or max(map(len, groups)) > 1:
        return None
    units = (axis for axis, size in enumerate(dims) if size == 1)
    perm = [group[0] if group else next(units) for group in groups]
    return replace(moved(Transpose, node, x, perm, check), sharpens=not inferred)


def _reshaped(chain: Sequence[Node], dims: Dims, check: Check) -> Become | None:
    node, x = chain[-1], check.operands(chain[0])[0]
    if dims == x.fact.dims:
        return check.build(Identity, node, x)
    target = [size if isinstance(size, int) else -1 for size in dims]
    return moved(Reshape, node, x, target, check) if target.count(-1) <= 1 and 0 not in target else None


def _follow(chain: Sequence[Node], dims: Dims, shape_after: ShapeAfter, check: Check) -> list[Groups] | None:
    """The groups after each move, unless one cuts an axis. Axes of size 1 are in no group."""
    groups, stages = [[] if size == 1 else [axis] for axis, size in enumerate(dims)], []
    for move in chain:
        if check.implements(move, Transpose):
            perm = permutation(check.match(move, Transpose).perm, check)
            regrouped = [groups[axis] for axis in perm] if len(perm) == len(groups) else None
        else:
            wanted = shape_after(move, _sizes_of(groups, dims), check)
            regrouped = None if wanted is None else _regrouped(groups, dims, wanted)
        if regrouped is None:
            return None
        stages.append(groups := regrouped)
    return stages


def _sizes_of(groups: Groups, dims: Dims) -> Dims:
    return tuple(product(dims[axis] for axis in group) for group in groups)


def _regrouped(groups: Groups, dims: Dims, wanted: Dims) -> Groups | None:
    left, found = [axis for group in groups for axis in group], []
    for size in wanted:
        counts = (n for n in range(len(left) + 1) if product(dims[axis] for axis in left[:n]) == size)
        if (count := next(counts, None)) is None:
            return None
        found.append(left[:count])
        del left[:count]
    return None if left else found


def _inferred_shape(move: Node, dims: Dims, check: Check) -> Dims | None:
    result = check.result(move)
    return None if result.rank is None else result.dims


def _intended_shape(move: Node, dims: Dims, check: Check) -> Dims | None:
    """What a Reshape makes of a tensor that is not empty. Inference must allow for one that is."""
    if not check.implements(move, Reshape):
        return None
    reshape = check.match(move, Reshape)
    try:
        target = reshape.target.fact.as_sizes()
    except NotKnown:
        return None
    sizes: list[Size] = []
    for axis, size in enumerate(target):
        if size is None or (size == 0 and not (reshape.zero_copies and axis < len(dims))):
            return None
        sizes.append(dims[axis] if size == 0 else size)
    rest = exact_quotient(product(dims), product(size for size in sizes if size != -1))
    return None if rest is None else tuple(rest if size == -1 else size for size in sizes)


def _holds_when_empty(chain: Sequence[Node], stages: Sequence[Groups], dims: Dims, check: Check) -> bool:
    """Whichever open sizes are 0, the chain must give the intended shape or fail to run."""
    if sum(not isinstance(size, int) for size in dims) > len(PRIMES):
        return False
    primes = iter(PRIMES)
    cases = itertools.product(*[(size,) if isinstance(size, int) else (0, next(primes)) for size in dims])
    return all(_holds_for(sizes, chain, stages, check) for sizes in cases if 0 in sizes)


def _holds_for(sizes: Sequence[int], chain: Sequence[Node], stages: Sequence[Groups], check: Check) -> bool:
    shape = intended = list(sizes)
    for move, groups in zip(chain, stages, strict=True):
        intended = [math.prod(sizes[axis] for axis in group) for group in groups]
        if check.implements(move, Transpose):
            shape = [shape[axis] for axis in permutation(check.match(move, Transpose).perm, check)]
            continue
        reshape = check.match(move, Reshape)
        written = zip(reshape.target.fact.as_sizes(), intended, strict=True)
        target = [-1 if entry == -1 else 0 if entry == 0 else size for entry, size in written]
        if reshape.zero_copies:
            if 0 in target[len(shape) :]:
                return True  # there is no size to copy
            target = [size or shape[axis] for axis, size in enumerate(target)]
        if -1 in target and 0 in target:
            return reshape.zero_copies  # then it is an error, and else runtimes have ways of their own
        shape = [max(size, 0) for size in target]
        if 0 not in shape:
            return True  # no elements cannot fill it
    return shape == intended
