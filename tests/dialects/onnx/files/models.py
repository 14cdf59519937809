"""Small ONNX models, written in ONNX's own syntax."""

import numpy as np
import onnx
from onnx import numpy_helper

WEIGHT = np.arange(600, dtype=np.float32).reshape(2, 300)


def model(graph, opset=18, ir_version=8):
    return onnx.parser.parse_model(
        f'<ir_version: {ir_version}, opset_import: ["" : {opset}, "local" : 1]> {graph}'
    )


def dense():
    proto = model("g (float[batch, 2] x) => (float[batch, 300] y) { y = MatMul(x, w) }")
    proto.graph.initializer.append(numpy_helper.from_array(WEIGHT, "w"))
    return proto


def external(location="weights.bin"):
    """The dense layer, whose weight is the whole of this file."""
    proto = dense()
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], location)
    proto.graph.initializer[0].ClearField("raw_data")
    return proto


BRANCH = """
    g (float[n] x, bool p) => (float[n] y) <float[1] two = {2}> {
        t = Neg(x)
        y = If(p) <
            then_branch = a () => (float[n] r) { r = Mul(t, two) },
            else_branch = b () => (float[n] r) <float[1] one = {1}> { r = Add(x, one) }>
    }"""
LOOP = """
    g (float[2] x, int64 count) => (float[2] y, float[?, 2] all) {
        y, all = Loop(count, "", x) <
            body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w, float[2] s) {
            d = Identity(c)  w = Add(v, x)  s = Neg(w) }>
    }"""
FUNCTION = """
    g (float[n] x) => (float[n] y) { y = local.scale <by = 3.0> (x) }
    <domain: "local", opset_import: ["" : 18]>
    scale <by> (a) => (b) { k = Constant <value_float: float = @by> ()  b = Mul(a, k) }"""
VARIED = {
    "branch": BRANCH,
    "loop": LOOP,
    "function": FUNCTION,
    "omitted input": 'g (float[n] x, float hi) => (float[n] y) { y = Clip(x, "", hi) }',
    "omitted output": 'g (float[4] x) => (float[?] y, int64[?] c) { y, "", "", c = Unique(x) }',
    "default": "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Mul(x, w) }",
    "constants": """g () => (int64[2] a, string b) {
        a = Constant <value_ints = [1, 2]> ()  b = Constant <value_string = "s"> () }""",
    "unknown op": """g (float[n] x) => (float[n] y) <float[n, 7] t> {
        t = local.Odd <k = [1.5]> (x)  y = local.Odd(t) }""",
    "sequence": "g (seq(float[2]) s, int64 i) => (float[2] y) { y = SequenceAt(s, i) }",
    "input as output": "g (float[n] x) => (float[n] x, float[n] y) { y = Relu(x)  unused = Neg(x) }",
}
