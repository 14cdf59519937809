"""Nodes of the ops that compute, with random attributes and inputs."""

import random

import numpy as np
from onnx import helper, numpy_helper


class Draw(random.Random):
    """A case is an op, its inputs, its attributes and its opset. The first input is fed."""

    def floats(self, *shape):
        return np.random.default_rng(self.getrandbits(32)).normal(size=shape).astype(np.float32)

    def ints(self, count, least, most):
        return [self.randint(least, most) for _ in range(count)]

    def flag(self):
        return self.randint(0, 1)

    def window(self, rank):
        lengths = self.ints(rank, 1, 3)
        attrs = {"kernel_shape": lengths, "strides": self.ints(rank, 1, 3)}
        if self.random() < 0.3:
            return attrs | {"auto_pad": self.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])}
        pads = [self.randrange(length) for length in lengths * 2]
        return attrs | {"pads": pads, "dilations": self.ints(rank, 1, 2)}


def convolution(draw):
    rank, groups, inputs, outputs = draw.ints(4, 1, 3)
    attrs = draw.window(rank) | {"group": groups}
    x, bias = draw.floats(2, groups * inputs, *draw.ints(rank, 5, 8)), draw.floats(groups * outputs)
    if draw.flag():
        return "Conv", [x, draw.floats(groups * outputs, inputs, *attrs["kernel_shape"]), bias], attrs, 18
    if draw.flag():
        attrs["output_padding"] = [draw.randrange(stride) for stride in attrs["strides"]]
    return (
        "ConvTranspose",
        [x, draw.floats(groups * inputs, outputs, *attrs["kernel_shape"]), bias],
        attrs,
        18,
    )


def pool(draw):
    rank, op = draw.randint(1, 3), draw.choice(["MaxPool", "AveragePool", "LpPool"])
    x = draw.floats(2, 2, *draw.ints(rank, 5, 8))
    if draw.random() < 0.15:
        return f"Global{op}", [x], {}, 19
    attrs = draw.window(rank)
    if "pads" in attrs:
        attrs["ceil_mode"] = draw.flag()
    else:  # a window that is shorter than its stride would need a negative padding
        attrs["strides"] = list(map(min, attrs["strides"], attrs["kernel_shape"]))
    own = {"MaxPool": "storage_order", "AveragePool": "count_include_pad"}.get(op)
    return op, [x], attrs | ({own: draw.flag()} if own else {"p": draw.randint(1, 3)}), 19


def reduction(draw):
    op = draw.choice(["Sum", "Prod", "Max", "Min", "Mean", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"])
    x, axes = abs(draw.floats(2, 3, 4)), draw.sample([0, -2, 2], draw.randint(0, 3))
    attrs = {"keepdims": draw.flag()}
    if draw.flag():
        return f"Reduce{op}", [x], attrs | ({"axes": axes} if axes else {}), 11
    return f"Reduce{op}", [x, np.array(axes, np.int64)], attrs | {"noop_with_empty_axes": draw.flag()}, 18


def along_an_axis(draw):
    x, axis = draw.floats(3, 4, 5), {"axis": draw.randint(-3, 2)}
    directions = {"exclusive": draw.flag(), "reverse": draw.flag()}
    return draw.choice([
        *((op, [x], axis, draw.choice([11, 13])) for op in ("Softmax", "LogSoftmax", "Hardmax")),
        ("ArgMin", [x.round()], axis | {"keepdims": draw.flag(), "select_last_index": draw.flag()}, 13),
        ("TopK", [x.round(), np.array([2])], axis | {"largest": draw.flag()}, 11),
        ("CumSum", [x, np.array(axis["axis"])], directions, 14),
        ("LpNormalization", [x], axis | {"p": draw.randint(1, 2)}, 13),
        ("LayerNormalization", [x, draw.floats(*x.shape[axis["axis"] :])], axis, 17),
        ("RMSNormalization", [x, draw.floats(*x.shape[axis["axis"] :])], axis, 23),
    ])  # fmt: skip


def per_channel(draw):
    x, (a, b, c) = draw.floats(2, 4, 3, 3), draw.floats(3, 4)
    return draw.choice([
        ("BatchNormalization", [x, a, b, c, abs(c)], {"momentum": 0.5}, draw.choice([7, 9, 15])),
        ("InstanceNormalization", [x, a, b], {}, 13),
        ("GroupNormalization", [x, a, b], {"num_groups": 2}, 21),
        ("MeanVarianceNormalization", [x], {}, 13),
        ("LRN", [x], {"size": draw.choice([1, 3, 5]), "alpha": 0.5}, 13),
        ("PRelu", [x, a.reshape(4, 1, 1)], {}, 16),
        *((op, [x], {"alpha": 0.7}, 18) for op in ("Elu", "Selu", "Celu", "LeakyRelu", "HardSigmoid")),
    ])  # fmt: skip


def product(draw):
    a, b = draw.floats(*draw.ints(draw.randint(0, 2), 2, 2), 3), draw.floats(*draw.choice([[3], [2, 3, 4]]))
    square, flags = draw.floats(3, 3), {"transA": draw.flag(), "transB": draw.flag()}
    equation = draw.choice(["ij,jk", "kj,ij", "...j,jk", "ii,ij->j", "ij,ij->"])
    return draw.choice([
        ("MatMul", [a, b], {}, 13),
        ("Gemm", [square, square + 1, draw.floats(3, 1)], flags | {"alpha": 0.5, "beta": -2.0}, 13),
        ("Einsum", [square, square + 1], {"equation": equation}, 13),
    ])  # fmt: skip


def resize(draw):
    x, scales = draw.floats(1, 2, *draw.ints(2, 4, 10)), [draw.choice([0.5, 1.5, 2, 3]) for _ in range(2)]
    modes = ["half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners"]
    attrs = {
        "mode": draw.choice(["nearest", "linear", "cubic"]),
        "coordinate_transformation_mode": draw.choice(modes),
    }
    old = {"mode": draw.choice(["nearest", "linear"])}
    return draw.choice([
        ("Resize", [x, None, np.float32([1, 1, *scales])], attrs, 13),
        ("Resize", [x, np.float32([]), np.float32([]), np.array([1, 2, *draw.ints(2, 1, 12)])], attrs, 11),
        ("Resize", [x, None, None, np.array(draw.ints(2, 1, 12))], attrs | {"axes": [3, 2]}, 18),
        ("Resize", [x, np.float32([1, 1, *scales])], old, 10),
        ("Upsample", [x, np.float32([1, 1, 2, 1.5])], old, 9),
        ("Upsample", [x], old | {"scales": [1.0, 1.0, 2.0, 3.0]}, 7),
    ])  # fmt: skip


def sampling(draw):
    x, signal = draw.floats(2, 2, 6, 7), draw.floats(2, draw.randint(9, 20), 1)
    grid = {"align_corners": draw.flag(), "padding_mode": draw.choice(["zeros", "border", "reflection"])}
    regions, cells = np.float32([[0, 1, 4, 5]]), {"output_height": 2, "sampling_ratio": draw.randint(0, 2)}
    return draw.choice([
        ("GridSample", [x, draw.floats(2, 3, 4, 2)], grid, draw.choice([16, 20])),
        ("RoiAlign", [x, regions, np.array([1])], cells, 16),
        ("DFT", [signal], {"onesided": draw.flag()}, draw.choice([17, 20])),
        ("STFT", [signal, np.array(3), draw.floats(8)], {"onesided": draw.flag()}, 17),
    ])  # fmt: skip


FAMILIES = [convolution, pool, reduction, along_an_axis, per_channel, product, resize, sampling]


def one_node(op, inputs, attrs, opset):
    """Every size of the first input is open."""
    names = ["" if value is None else f"x{slot}" for slot, value in enumerate(inputs)]
    outputs = ["y", "places"] if op in ("TopK", "MaxPool") else ["y"]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attrs)],
        "g",
        [helper.make_tensor_value_info("x0", 1, [f"size{axis}" for axis in range(inputs[0].ndim)])],
        list(map(helper.make_empty_tensor_value_info, outputs)),
        [
            numpy_helper.from_array(value, name)
            for name, value in zip(names[1:], inputs[1:], strict=True)
            if name
        ],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
