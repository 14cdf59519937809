"""The rule that leaves out an optional input which only spells out its default."""

from graphviz_core.dialects.onnx.interfaces import parameter
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.dialects.onnx.signatures import input_slots
from graphviz_core.ir.nodes import OMITTED_INPUTS, Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.intents import Become, Rewrite
from graphviz_core.rules.interfaces import Broadcast, ReshapeLike, Slice
from graphviz_core.rules.shared.queries import is_all

RECURRENT = """
    x = float32['length', 'batch', 4]; w = Constant(0.5, shape=[1, 1, 4]); r = Constant(0.5, shape=[1, 1, 1])
    h = Expand(Constant({}), Concat([[1], Shape(x, start=1, end=2), [1]], axis=0))
    y = RNN(x, w, r, initial_h=h, hidden_size=1, outputs=1)"""


@onnx_rule(
    "zero-initial-state",
    ops=["LSTM", "GRU", "RNN"],
    title="Leave out an initial state of zeros",
    example=RECURRENT.format(0.0),
    near_miss=RECURRENT.format(1.0),
)
def zero_initial_state(node: Node, check: Check) -> Rewrite:
    """A recurrent layer starts from zeros unless it is given a state, so nothing needs to make them."""
    states = [parameter(node, name, check) for name in ("initial_h", "initial_c")]
    zeros = {x.slot for x in states if isinstance(x, Operand) and _is_made_of_zeros(x, check)}
    check.require(bool(zeros), "it is given an initial state of zeros")
    places = input_slots(node.attrs, len(node.inputs))
    kept = {places[x.slot]: x for x in check.operands(node) if x.slot not in zeros}
    omitted = tuple(place for place in range(max(kept)) if place not in kept)
    return Become(node.op, list(kept.values()), {**node.attrs, OMITTED_INPUTS: omitted or None})


def _is_made_of_zeros(x: Operand, check: Check) -> bool:
    while check.implements(x.producer, Slice, Broadcast, ReshapeLike):
        x = check.operands(x.producer)[0]
    return is_all(x, 0, check)
