"""Peak memory on models that are nearly all weights, against their size. It needs 10 GB of disk."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

import graphviz_core as fl
from benchmarks.plan import Plan
from benchmarks.processes import FOLDLENS, run_in_turns
from benchmarks.ratios import Ratio
from graphviz_core.dialects import dialect_named
from graphviz_core.ir.dtypes import FLOAT32
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ir.wording import plural

GRAPHDEF_BYTES, EXTERNAL_BYTES = 10**9, 3 << 30
FOLDS = {
    "Fold, memory": ["fold", "--profile=safe", "-o"],
    "Deploy, memory": ["fold", "--profile=deploy", "-o"],
}


def measure(plan: Plan) -> Iterator[Ratio]:
    folder = plan.folder / "weights"
    for layers in (1, 250):
        folder.mkdir()
        path = graphdef(GRAPHDEF_BYTES, layers, folder)
        targets = dict.fromkeys(FOLDS, 2.5)
        yield from _peaks(path, f"1 GB in {plural(layers, 'constant')}", plan.repeats, targets)
        shutil.rmtree(folder)
    for layers in (3, 192):
        folder.mkdir()
        path = external_onnx(EXTERNAL_BYTES, layers, folder)
        targets = {"Inspect, memory": 300 / 3072} | dict.fromkeys(FOLDS, 1000 / 3072)
        yield from _peaks(path, f"3 GiB in {layers} external weights", plan.repeats, targets)
        shutil.rmtree(folder)


def graphdef(size: int, layers: int, folder: Path) -> Path:
    """Square products in a row. An Identity after each weight leaves something to fold."""
    side, typed = _side(size, layers), {"T": FLOAT32}
    nodes = [Node("x", "Placeholder", (), attrs={"dtype": FLOAT32, "shape": StoredShape((1, side))})]
    for index, weights in enumerate(_weights(side, layers)):
        nodes += [
            Node(f"w{index}", "Const", (), attrs={"dtype": FLOAT32, "value": Tensor.of(weights)}),
            Node(f"read{index}", "Identity", (Ref(f"w{index}"),), attrs=typed),
            Node(f"dot{index}", "MatMul", (nodes[-1].output(), Ref(f"read{index}")), attrs=typed),
            Node(f"y{index}", "Relu", (Ref(f"dot{index}"),), attrs=typed),
        ]
    fl.save(Model(Graph.of(nodes), dialect=dialect_named("tensorflow")), path := folder / "model.pb")
    return path


def external_onnx(size: int, layers: int, folder: Path) -> Path:
    """The same graph, with its weights in a file beside it."""
    side, nodes, stored = _side(size, layers), [], []
    with (folder / "model.data").open("wb") as data:
        for index, weights in enumerate(_weights(side, layers)):
            tensor = TensorProto(name=f"w{index}", data_type=TensorProto.FLOAT, dims=weights.shape)
            tensor.data_location = TensorProto.EXTERNAL
            place = {"location": "model.data", "offset": data.tell(), "length": weights.nbytes}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            data.write(weights.data)
            stored.append(tensor)
            nodes += [
                helper.make_node("Identity", [f"w{index}"], [f"read{index}"]),
                helper.make_node("MatMul", [f"y{index}", f"read{index}"], [f"dot{index}"]),
                helper.make_node("Relu", [f"dot{index}"], [f"y{index + 1}"]),
            ]
    ends = [[helper.make_tensor_value_info(f"y{at}", TensorProto.FLOAT, [1, side])] for at in (0, layers)]
    graph = helper.make_graph(nodes, "layers", ends[0], ends[1], stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    onnx.save(model, path := folder / "model.onnx")
    return path


def _side(size: int, layers: int) -> int:
    return math.isqrt(size // layers // 4)


def _weights(side: int, layers: int) -> Iterator[Array]:
    generator = np.random.default_rng(0)
    return (generator.random((side, side), np.float32) for _ in range(layers))


def _peaks(path: Path, name: str, repeats: int, targets: dict[str, float]) -> Iterator[Ratio]:
    size = sum(each.stat().st_size for each in path.parent.iterdir())
    for what, target in targets.items():
        command = [*FOLDS[what], str(path.with_stem("folded"))] if what in FOLDS else ["inspect"]
        (usage,) = run_in_turns([[FOLDLENS, *command, str(path)]], repeats)
        yield Ratio(what, name, "its files", "bytes", usage.peak_bytes, [size], target)
