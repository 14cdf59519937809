"""Rules that let a reshape or a transpose sink through elementwise ops, to meet the next of its kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from graphviz_core.ir.nodes import SAVED_SHAPES, Node
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check, shapes_agree
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Become, New, Rewrite, Source, new_constant
from graphviz_core.rules.interfaces import BiasAdd, Identity, Reshape, ReshapeLike, Transpose, Unary
from graphviz_core.rules.shared.moves import gates_of, is_read_only_by, moved, require_no_variable
from graphviz_core.rules.shared.rearranging import permutation
from graphviz_core.rules.shared.reshaping import rest_is_the_same, zeros_copy_the_same

MAX_REGION = 24  # elementwise nodes


@dataclass
class Region:
    """The elementwise nodes before a move, and what enters them."""

    nodes: dict[str, Node] = field(default_factory=dict)  # producers first
    moves: dict[str, Node] = field(default_factory=dict)
    constants: list[Operand] = field(default_factory=list)  # but for scalars


@shared_rule(
    "sink-transposes",
    on=[Transpose],
    title="Move transposes through elementwise ops",
    example="x = float32[2, 3]; y = Transpose(Relu(Transpose(x, [1, 0])), [1, 0])",
    near_miss="x = float32[2, 3]; y = Transpose(Softmax(Transpose(x, [1, 0])), [1, 0])",
)
def sink_transposes(node: Node, check: Check) -> Rewrite:
    """Elementwise ops work in any order of the axes, so the transposes before them can join the one after."""
    last = check.match(node, Transpose)
    region = _region_before(node, Transpose, check)
    inner, *others = [permutation(check.match(move, Transpose).perm, check) for move in region.moves.values()]
    outer = permutation(last.perm, check)
    agree = all(other == inner for other in others) and len(inner) == len(outer)
    check.require(agree, "those transposes have one permutation")
    composed = [inner[axis] for axis in outer]
    _require_gain(region, composed == sorted(composed), check)

    def untransposed(x: Operand) -> Source:
        value = check.constant(x)
        if len(value.shape) > len(inner):
            check.fail("{x} adds no axes", x=x)
        if value.size == 1:
            return x
        if value.nbytes > check.hooks.max_growth_bytes and check.graph.count_consumers(x.ref.node) > 1:
            check.fail("no large constant has to be copied", "{x} has other readers", x=x)
        array = np.expand_dims(value.array, tuple(range(len(inner) - len(value.shape))))
        name = f"{check.prefix}{x.ref.node}_transposed"
        return new_constant(name, Tensor.of(array.transpose(np.argsort(inner)), value.dtype), [x])

    result = _without_moves(region, {x.ref.node: untransposed(x) for x in region.constants}, check)
    return moved(Transpose, node, result, composed, check)


@shared_rule(
    "sink-reshapes",
    on=[ReshapeLike],
    title="Move reshapes through elementwise ops",
    example="x = float32[6, 4]; y = Reshape(Relu(Reshape(x, [2, 3, 4])), [6, 4])",
    near_miss="x = float32[6, 4]; y = Reshape(Softmax(Reshape(x, [2, 3, 4])), [6, 4])",
)
def sink_reshapes(node: Node, check: Check) -> Rewrite:
    """Elementwise ops work in any shape, so the reshapes before them can join the one after."""
    last = check.match(node, ReshapeLike)
    region = _region_before(node, ReshapeLike, check)
    x = check.operands(next(iter(region.moves.values())))[0]
    before, between = check.ranked(x), check.ranked(last.data)
    agree = all(
        (check.operands(move)[0].fact.shape, check.result(move).shape) == (before, between)
        for move in region.moves.values()
    )
    check.require(agree, "those reshapes all make {between} of {before}", before=before, between=between)
    fit = all(_fits_both(check.constant(each).shape, before, between) for each in region.constants)
    has_bias = any(check.implements(each, BiasAdd) for each in region.nodes.values())
    check.require(fit and not (has_bias and len(before) < 2), "each constant spans only axes that stay")
    cancels = bool(shapes_agree(x.fact, check.result(node)))
    _require_gain(region, cancels, check)
    result = _without_moves(region, {}, check)
    if cancels:
        return replace(check.build(Identity, node, result), after=gates_of([node]), dropped="forget")
    is_indifferent = (
        isinstance(last, Reshape)
        and rest_is_the_same(x, last.data, last.target, check)
        and (not last.zero_copies or zeros_copy_the_same(x, last.data, last.target))
    )
    check.require(is_indifferent, "it has a target that means the same for {x}", x=x)
    return Become(node.op, [result, *node.inputs[1:]], dropped="forget")


def _fits_both(constant: Dims, before: Dims, between: Dims) -> bool:
    spanned = len(constant) - next((at for at, size in enumerate(constant) if size != 1), len(constant))
    return len(constant) <= len(before) and (not spanned or before[-spanned:] == between[-spanned:])


def _region_before(node: Node, kind: type[Unary], check: Check) -> Region:
    data, region = check.operands(node)[0], Region()
    template, first = "{x} comes from an elementwise op", data.producer
    check.require(_is_elementwise(first, kind, check), template, "it is {op}", x=data, op=first.op)
    entered: set[str] = set()

    def enter(inner: Node) -> bool:
        entered.add(inner.name)
        for x in check.operands(inner):
            if x.ref.node in entered or x.fact.rank == 0:
                continue
            if x.value is not None:
                region.constants.append(x)
            elif check.implements(x.producer, kind):
                region.moves[x.ref.node] = x.producer
            elif len(entered) >= MAX_REGION or not (
                _is_elementwise(x.producer, kind, check) and enter(x.producer)
            ):
                return False
        region.nodes[inner.name] = inner
        return True

    is_closed = enter(first) and bool(region.moves)
    word = "transposes" if kind is Transpose else "reshapes"
    check.require(is_closed, "only {moves}, constants and scalars enter those ops", moves=word)
    readers = {*region.nodes, node.name}
    is_private = all(is_read_only_by(each, readers, check) for each in region.nodes.values())
    is_target = any(ref.node in region.nodes for ref in node.inputs[1:])
    check.require(is_private and not is_target, "nothing else reads those ops")
    if any(each.device != node.device for each in region.nodes.values()):
        check.fail("those ops are on its device")
    for move in region.moves.values():
        require_no_variable(check.operands(move)[0], check)
    return region


def _is_elementwise(node: Node, kind: type[Unary], check: Check) -> bool:
    opset = check.context.opset
    if check.implements(node, BiasAdd):
        bias = check.match(node, BiasAdd)
        return kind is ReshapeLike and not bias.channels_first and bias.right.value is not None
    is_candidate = opset.traits(node).family in ("elementwise", "activation") and "axis" not in node.attrs
    return is_candidate and opset.is_ordinary(node) and opset.meaning(node).elementwise


def _require_gain(region: Region, cancels: bool, check: Check) -> None:
    gains = cancels or all(is_read_only_by(move, set(region.nodes), check) for move in region.moves.values())
    check.require(gains, "it undoes those moves, or nothing else reads them")


def _without_moves(region: Region, constants: Mapping[str, Source], check: Check) -> Source:
    """The region again, on what the moves read. Its values have other shapes now, so it gets new names."""
    sources = {**constants, **{name: move.inputs[0] for name, move in region.moves.items()}}
    for name, node in region.nodes.items():
        skipped = [region.moves[ref.node] for ref in node.inputs if ref.node in region.moves]
        sources[name] = New(
            check.prefix + name.removeprefix(check.prefix),
            node.op,
            [sources.get(ref.node, ref) for ref in node.inputs],
            {**node.attrs, SAVED_SHAPES: None},
            after=[*node.control_inputs, *gates_of(skipped)],
        )
    return sources[name]
