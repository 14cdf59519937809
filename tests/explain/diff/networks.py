"""Stacks of dense layers, named as Keras and PyTorch would name them."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import graphviz_core as fl

WIDTH = 8  # of the input


def kernels(layers, noise=0.0):
    """A layer is its width and the seed of its weights."""
    widths = [WIDTH, *(width for width, _ in layers)]
    for (width, seed), fan_in in zip(layers, widths, strict=False):
        drift = noise * np.random.default_rng(1000 + seed).normal(size=(fan_in, width))
        yield (np.random.default_rng(seed).normal(size=(fan_in, width)) + drift).astype("f")


def keras(layers, noise=0.0):
    lines, last = [f"x = float32[None, {WIDTH}]"], "x"
    for place, kernel in enumerate(kernels(layers, noise)):
        name = keras_name(place)
        lines += [
            f"{name}.kernel = Const({kernel.tolist()})",
            f"{name}.MatMul = MatMul({last}, {name}.kernel)",
            f"{name}.Relu = Relu({name}.MatMul)",
        ]
        last = f"{name}.Relu"
    return fl.parse("\n".join([*lines, f"y = Identity({last})"]))


def keras_name(place):
    return f"dense_{place}" if place else "dense"


def torch_proto(layers, noise=0.0, batch="batch"):
    nodes, weights, last = [], [], "x"
    for place, kernel in enumerate(kernels(layers, noise)):
        scope, weight = f"/{torch_name(place)}", f"onnx::MatMul_{len(layers) + place}"
        result = "y" if place == len(layers) - 1 else f"{scope}/Relu_output_0"
        weights.append(numpy_helper.from_array(kernel, weight))
        nodes += [
            helper.make_node("MatMul", [last, weight], [f"{scope}/MatMul_output_0"], f"{scope}/MatMul"),
            helper.make_node("Relu", [f"{scope}/MatMul_output_0"], [last := result], f"{scope}/Relu"),
        ]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, WIDTH])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, [batch, layers[-1][0]])
    graph = helper.make_graph(nodes, "g", [x], [y], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


def torch(layers, noise=0.0, batch="batch"):
    return fl.load(torch_proto(layers, noise, batch))


def torch_name(place):
    return f"layers.{place}"
