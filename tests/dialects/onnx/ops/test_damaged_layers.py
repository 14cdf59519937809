"""Whatever is wrong with a node, inspecting and folding it end in a diagnostic at worst."""

import random

from onnx import AttributeProto

import graphviz_core as fl
from tests.dialects.onnx.ops import (
    test_attention,
    test_fused_layers,
    test_machine_learning,
    test_quantization,
    test_recurrent_cells,
)
from tests.dialects.onnx.ops.layers import each, filled

TABLES = (test_attention, test_fused_layers, test_machine_learning, test_quantization, test_recurrent_cells)
ROUNDS = 4


def damaged(layer, chance):
    operands = layer.inputs.split()
    slot = chance.randrange(len(operands))
    dims = ",".join(chance.choices(["0", "1", "2", "3", "N"], k=chance.randrange(6)))
    reshaped = operands[slot].strip("-").partition("[")[0] + f"[{dims}]"
    operands[slot] = chance.choice([reshaped, reshaped, operands[slot], "-"])
    proto = layer._replace(inputs=" ".join(operands)).model(chance.choice([None, None, filled]))
    for attribute in proto.graph.node[0].attribute:
        if attribute.type == AttributeProto.INT and chance.random() < 0.3:
            attribute.i = chance.choice([-2, 0, 1, 7])
        elif attribute.ints and chance.random() < 0.2:
            attribute.ints[:] = chance.choices([-1, 0, 1], k=chance.randrange(3))
    for declared in proto.graph.input:
        if chance.random() < 0.2:
            declared.type.tensor_type.ClearField("shape")
    return proto


@each([layer for table in TABLES for layer in table.LAYERS])
def test_no_count_is_negative_and_nothing_crashes(layer):
    chance = random.Random(layer.op + layer.inputs)
    for _ in range(ROUNDS):
        model = fl.load(damaged(layer, chance))
        totals = fl.inspect(model).totals
        assert totals.ops >= 0 and totals.parameters >= 0
        assert len(fl.fold(model).result.outputs) == len(model.outputs)
