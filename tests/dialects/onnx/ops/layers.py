"""Tables of single nodes, each with the shapes and the count that follow from its op's definition."""

import re
from typing import NamedTuple

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import graphviz_core as fl

N, T, S, P = 2, 5, 3, 7  # a batch, two lengths, and the length of a cache
SIZES = {"N": N, "T": T, "S": S, "P": P}
OPERAND = re.compile(r"(\w*)\[(.*)\](?:=(.*))?")


class Layer(NamedTuple):
    """An operand is `int8[N,3]`, a float `[N,3]`, a constant `int32[]=4`, or `-` if it is left out."""

    op: str  # with its attributes, in ONNX's syntax
    inputs: str
    outputs: str  # `?` is a size that depends on the data
    ops: int | None
    parameters: int | None = None
    opset: int | None = None  # of the op's domain
    runs: bool = True  # on ONNX Runtime's CPU kernels

    def model(self, values=None):
        """Operands of a fixed shape are initializers. With `values` for the others, all are."""
        inputs, weights, names = [], [], []
        for slot, text in enumerate(self.inputs.split()):
            names.append("" if text == "-" else f"x{slot}")
            if text == "-":
                continue
            dtype, dims, _ = operand(text)
            if values or all(isinstance(size, int) for size in dims):
                weights.append(numpy_helper.from_array((values or filled)(text), names[-1]))
            else:
                inputs.append(helper.make_tensor_value_info(names[-1], dtype, dims))
        results = [f"y{port}" for port in range(len(self.outputs.split()))]
        node = onnx.parser.parse_node(f"{', '.join(results)} = {self.op}()")
        node.input.extend(names)
        outputs = [helper.make_empty_tensor_value_info(name) for name in results]
        versions = {"": 23, node.domain: self.opset or (1 if node.domain else 23)}
        return helper.make_model(
            helper.make_graph([node], "g", inputs, outputs, weights),
            opset_imports=[helper.make_opsetid(*pair) for pair in versions.items()],
            ir_version=10,
        )


def operand(text):
    dtype, dims, value = OPERAND.fullmatch(text).groups()
    sizes = [int(size) if size.isdigit() else size for size in dims.split(",") if size]
    return onnx.TensorProto.DataType.Value((dtype or "float").upper()), sizes, value


def filled(text):
    dtype, dims, value = operand(text)
    shape = [SIZES.get(size, size) for size in dims]
    if dtype == onnx.TensorProto.STRING:
        return np.full(shape, "a b", object)
    return np.full(shape, float(value or 1)).astype(helper.tensor_dtype_to_np_dtype(dtype))


def inspected(proto, **options):
    report = fl.inspect(fl.load(proto), **options).to_json()
    assert not [each for each in report["diagnostics"] if each["severity"] == "error"]
    (node,) = (each for each in report["nodes"] if each["outputs"][0]["name"] == "y0")
    return node, report["totals"]


def sized(layer):
    proto = layer.model()
    used = {axis.dim_param for each in proto.graph.input for axis in each.type.tensor_type.shape.dim}
    return inspected(proto, dims={name: size for name, size in SIZES.items() if name in used})


def check(layer):
    def spelled(output):
        is_formula = re.compile(r"([-+*/,() \dNTSP]|max|min)+").fullmatch
        sizes = [str(size).replace(" ", "") if is_formula(str(size)) else "?" for size in output["shape"]]
        return f"{output['dtype'].replace('float32', '')}[{','.join(sizes)}]"

    outputs = " ".join(map(spelled, inspected(layer.model())[0]["outputs"]))
    assert outputs == layer.outputs, outputs
    node, totals = sized(layer)
    assert node["cost"]["ops"] == layer.ops, node["cost"]
    assert layer.parameters in (None, totals["parameters"]), totals


def run(proto, feeds):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, feeds)


def check_against_runtime(layer):
    proto, operands = layer.model(), layer.inputs.split()
    for declared, text in zip(proto.graph.output, layer.outputs.split(), strict=True):
        declared.type.tensor_type.elem_type = operand(text)[0]
    results = run(proto, {each.name: filled(operands[int(each.name[1:])]) for each in proto.graph.input})
    for output, result in zip(sized(layer)[0]["outputs"], results, strict=True):
        assert output["dtype"] == result.dtype.name.replace("object", "string")
        pairs = zip(output["shape"], result.shape, strict=True)
        assert all(ours == real for ours, real in pairs if isinstance(ours, int)), result.shape


def folded(proto):
    """The results, or `None` if the node stays."""
    model = fl.fold(fl.load(proto)).result
    if any(node.op.endswith(proto.graph.node[0].op_type) for node in model.main):
        return None
    facts = fl.inspect(model).inference
    return [facts.fact(ref).array for ref in model.outputs]


def each(layers):
    return pytest.mark.parametrize("layer", layers, ids=[layer.op.partition("<")[0] for layer in layers])


def each_that_runs(layers):
    return lambda test: pytest.mark.onnxruntime(each([layer for layer in layers if layer.runs])(test))
