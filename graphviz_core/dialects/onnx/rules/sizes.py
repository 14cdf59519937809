"""The rule that shortens the way from a Shape to some of its sizes."""

from collections.abc import Iterator

from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant
from graphviz_core.rules.interfaces import ShapeOf

MAX_LOOKED_THROUGH = 24  # nodes between the sizes and a Shape


@onnx_rule(
    "pick-sizes",
    ops=["Concat", "Unsqueeze", "Squeeze", "Reshape", "Gather", "Slice"],
    title="Pick sizes straight from a shape",
    example="x = float32['batch', 'length', 8]; y = Unsqueeze(Gather(Shape(x), 1), [0])",
    near_miss="x = float32['batch', 'length', 8]; y = Unsqueeze(Neg(Gather(Shape(x), 1)), [0])",
)
def pick_sizes(node: Node, check: Check) -> Rewrite:
    """Sizes that were taken out of a shape and put together again are one Gather from that shape."""
    result = check.result(node)
    check.require(result.elements is not None and result.dtype is INT64, "its result is made of open sizes")
    wanted = result.as_sizes()
    shapes = () if None in wanted else _shapes_behind(node, check)
    nearest = next((each for each in shapes if set(check.result(each).as_sizes()).issuperset(wanted)), None)
    check.require(nearest is not None, "a Shape before it has all of those sizes")
    assert nearest is not None
    shape, available = nearest.output(), check.result(nearest).as_sizes()
    if wanted == available and result.rank == 1:
        return Forward(shape)
    is_direct = all(
        x.value is not None or check.implements(x.producer, ShapeOf) for x in check.operands(node)
    )
    check.require(not is_direct, "it takes several steps to get them")
    places = Tensor.of([available.index(size) for size in wanted], INT64).array.reshape(check.static(node))
    return Become(
        "Gather", [shape, new_constant(f"{check.prefix}{node.name}_axes", Tensor.of(places), [])], {}
    )


def _shapes_behind(node: Node, check: Check) -> Iterator[Node]:
    """The nearest first."""
    reached = [node]
    for current in reached:
        if check.implements(current, ShapeOf):
            yield current
            continue
        for x in check.operands(current):
            if (
                x.fact.elements is not None
                and x.producer not in reached
                and len(reached) < MAX_LOOKED_THROUGH
            ):
                reached.append(x.producer)
