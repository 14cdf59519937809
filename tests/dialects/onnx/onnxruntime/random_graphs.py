"""Seeded random ONNX graphs. They grow a step at a time, and keep each step that ONNX Runtime accepts."""

import random
import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from onnx import helper, numpy_helper

from tests.dialects.onnx.files.models import model
from tests.dialects.onnx.onnxruntime.sessions import unoptimized

# X and Y are earlier floats, and S an earlier vector of sizes. OUT is the step's result, and T1, T2… are
# on the way to it. `$name` is a constant from `CONSTANTS`, and `{{a|b}}` is a choice.
# The parts of a Concat always fit: ONNX Runtime lets an empty one have any shape, and the standard does not.
STEPS = """
OUT = {{Neg|Abs|Relu|Identity|Floor|Ceil|Tanh|Sqrt|Dropout|Softmax}}(X)
OUT = {{Add|Sub|Mul|Div|Max|Min|Sum}}(X, Y)
OUT = {{Add|Sub|Mul|Div|Pow}}(X, $neutral)
OUT = {{Add|Sub|Mul|Div}}($neutral, X)
T1 = {{Add|Mul|Div|Max}}($floats, $neutral)  OUT = {{Add|Mul}}(X, T1)
T1 = {{Less|Equal|GreaterOrEqual}}(X, Y)  OUT = Where(T1, X, $neutral)
OUT = Where($flag, X, Y)
T1 = Cast <to = {{1|10|11}}> (X)  OUT = CastLike(T1, X)
OUT = Clip(X, "", $scalar)
OUT = Transpose(X)
OUT = Transpose <perm = {{[0, 1]|[1, 0]|[0, 2, 1]|[0, 1, 2]|[2, 0, 1]}}> (X)
OUT = Reshape(X, $target)
OUT = Reshape <allowzero = {{0|1}}> (X, S)
T1 = Shape(Y)  OUT = {{Reshape|Expand}}(X, T1)
OUT = Expand(X, S)
OUT = Flatten <axis = {{0|1|-1}}> (X)
OUT = {{Squeeze|Unsqueeze}}(X, $axes)
OUT = Squeeze(X)
T1 = Slice(X, $bound, $bound, $first)  OUT = Concat <axis = 0> ({{X|X, T1|T1, X, T1}})
T1 = Add(X, Y)  T2 = Mul(Y, X)  OUT = Concat <axis = {{0|1|-1}}> (T1, T2)
{{OUT, T1|T1, OUT}} = Split <axis = {{0|-1}}, num_outputs = 2> (X)
OUT = Slice(X, $bound, $bound, $axes, $step)
OUT = Slice(X, $bound, S, $axes)
OUT = Gather <axis = {{0|-1}}> (X, {{$axes|$index}})
OUT = Tile(X, $repeats)
OUT = Pad(X, $pads, "", $axes)
OUT = {{ReduceSum|ReduceMean|ReduceMax}} <keepdims = {{0|1}}> (X, $axes)
OUT = ReduceSum <noop_with_empty_axes = {{0|1}}> (X)
T1 = Transpose(Y)  OUT = MatMul(X, T1)
OUT = CumSum(X, $index)
T1 = ConstantOfShape(S)  OUT = CastLike(T1, X)
T1 = Size(X)  T2 = Range($index, T1, $stride)  OUT = CastLike(T2, X)
T1 = Greater(X, $scalar)  T2 = NonZero(T1)  OUT = CastLike(T2, X)
OUT = CastLike(S, X)
OUT = Shape <start = {{0|0|1|-1}}> (X)
T1 = Shape(X)  OUT = Gather(T1, $axes)
OUT = {{Add|Sub|Mul|Min|Max}}(S, {{S|$axes}})
OUT = {{Div|Mod}}(S, $stride)
OUT = Concat <axis = 0> ({{S, S|S, $axes|$axes, S}})
T1 = Equal(S, $axes)  OUT = Where(T1, $stride, S)
T1 = SplitToSequence <axis = {{0|-1}}> (X{{|, $stride}})  OUT = SequenceAt(T1, $index)
T1 = SequenceConstruct(X, X)  OUT = ConcatFromSequence <axis = {{0|-1}}, new_axis = {{0|1}}> (T1)
OUT = If($flag) <then_branch = BODY, else_branch = BODY>
T1 = Size(X)  T2 = Less(T1, $size)  OUT = If(T2) <then_branch = BODY, else_branch = BODY>
{{OUT, T1|T1, OUT}} = Loop($count, "", X) <body = LOOP>
T2 = Shape(Y)  T3 = Gather(T2, $index)  {{OUT, T1|T1, OUT}} = Loop(T3, $flag, X) <body = LOOP>
""".strip().splitlines()

# Steps in which `deploy` finds something to merge or collapse, if the choices happen to fit.
MOVES = (
    """
T1 = {{Tanh|Neg|Shape}}(X)  T2 = {{Tanh|Neg|Shape}}(X)  OUT = Add(T1, T2)
T1 = Transpose <PERM> (X)  T2 = {{Relu|Softmax|Neg}}(T1)  OUT = Transpose <PERM> (T2)
T1 = Transpose <PERM> (X)  T2 = {{Add|Mul}}(T1, {{$floats|$neutral|T1}})  OUT = Transpose <PERM> (T2)
T1 = Transpose(X)  T2 = Transpose(Y)  T3 = Sub(T1, T2)  OUT = Transpose(T3)
T1 = Reshape(X, $target)  T2 = {{Add|Mul}}(T1, {{$floats|$neutral|T1}})  OUT = Reshape(T2, {{$target|S}})
T1 = Reshape(X, $target)  T2 = Abs(T1)  T3 = Shape(X)  OUT = RESHAPE (T2, T3)
T1 = Unsqueeze(X, $axes)  T2 = Transpose <PERM> (T1)  OUT = {{Squeeze(T2, $axes)|Reshape(T2, $target)}}
T1 = Transpose <PERM> (X)  T2 = Shape(X)  T3 = Gather(T2, $order)  OUT = RESHAPE (T1, T3)
T1 = Shape(X)  T2 = Gather(T1, $order)  OUT = Concat <axis = 0> ({{T2|T2, $axes|$axes, T2}})
T1 = RESHAPE (X, S)  T2 = Transpose <PERM> (T1)  OUT = RESHAPE (T2, S)
T1 = Slice(X, $bound, $bound, $axes, $step)  OUT = Slice(T1, $bound, $bound, $axes, $step)
T1 = Slice(X, $first, $half, $last)  T2 = Slice(X, $half, $width, $last)  OUT = Sub(T1, T2)
T1 = Neg(X)  T2 = Concat <axis = -1> (T1, X)  OUT = Slice(T2, {{$first, $width|$width, $bound}}, $last)
T1 = Cast <to = {{1|10|11}}> (X)  T2 = Cast <to = {{1|10|11}}> (T1)  OUT = CastLike(T2, X)
T1 = Unsqueeze(X, $axes)  OUT = Expand(T1, S)
T1 = Transpose(X)  OUT = {{MatMul|Gemm|Gemm <transB = 1>}}({{T1, Y|Y, T1}})
""".replace("RESHAPE", "Reshape <allowzero = {{0|1}}>")
    .replace("PERM", "perm = {{[1, 0]|[0, 2, 1]|[1, 0, 2]|[2, 0, 1]|[1, 2, 0]|[0, 2, 1, 3]}}")
    .strip()
    .splitlines()
)
PLAIN_STEPS = [step for step in STEPS if "BODY" not in step and "LOOP" not in step]

END = 2**63 - 1
CONSTANTS = {
    "neutral": [0.0, 1.0, -0.0, [1.0], [0.0] * 4, [[1.0]], [[1.0] * 4] * 2, [[[0.0]]], 2.0, 3.0],
    "floats": [[1.5, -2.0, np.nan, 0.0], [[np.inf], [0.25]], 0.5, [60000.0], []],
    "scalar": [0.0, 0.5],
    "flag": [True, False],
    "target": [[-1], [0, -1], [-1, 4], [0, 0], [-1, 2, 2], [0, 0, -1], [1, -1]],
    "axes": [[0], [1], [-1]],
    "first": [[0]],
    "bound": [[0], [1], [2], [-1], [-3], [END], [-END]],
    "step": [[1], [1], [2], [-1]],
    "order": [[1, 0], [0, 1], [0, 2, 1], [1, 0, 2], [2, 0, 1], [-1]],
    "last": [[-1]],
    "half": [[2], [-2]],
    "width": [[4]],
    "index": [0, 1, -1],
    "stride": [1, 2, 3],
    "repeats": [[1], [1, 1], [2, 1], [1, 0], [1, 2, 1]],
    "pads": [[0, 0], [1, 2], [0, -1]],
    "size": [2, 10],
    "count": [0, 1, 3],
}
MAX_ELEMENTS = 2000


@dataclass
class RandomGraph:
    """Its inputs are x of shape [n, 4] and y of shape [m, n, 4]."""

    seed: int
    has_moves: bool = False
    lines: list[str] = field(default_factory=list)
    floats: list[str] = field(default_factory=lambda: ["x", "y"])
    sizes: list[str] = field(default_factory=list)
    constants: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self):
        self.dice = random.Random(self.seed)
        self.dtype = np.dtype(self.dice.choice(["float32", "float32", "float16"]))
        self.type = "float" if self.dtype == np.float32 else "float16"
        self.count = 0
        self.floats.append(self._constant("floats"))
        self._add("OUT = Shape(X)")
        for _ in range(30 if self.has_moves else 16):
            self._add(self.dice.choice(STEPS + MOVES * 8 if self.has_moves else STEPS))

    @property
    def values(self):
        return self.floats[3:] + self.sizes

    def proto(self, outputs, more=""):
        inputs = f"{self.type}[n, 4] x, {self.type}[m, n, 4] y"
        text = "\n".join([*self.lines, more])
        proto = model(f"g ({inputs}) => () {{ {text} }}")
        used = {*re.findall(r"\w+", text), *outputs}
        weights = [
            numpy_helper.from_array(value, name) for name, value in self.constants.items() if name in used
        ]
        proto.graph.initializer.extend(weights)
        proto.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        return proto

    def feeds(self, n, m, *, special=False):
        rng = np.random.default_rng(self.seed)
        pool = [0.0, -0.0, 1.0, np.nan, np.inf, -np.inf, -2.5] if special else np.arange(-16, 16) / 8
        return {
            "x": rng.choice(pool, (n, 4)).astype(self.dtype),
            "y": rng.choice(pool, (m, n, 4)).astype(self.dtype),
        }

    def _add(self, step):
        name = self._name()
        line = self._filled(step, name, self.floats)
        with suppress(Exception):  # the runtime's errors have no base class of their own
            (value,) = unoptimized(self.proto([name], line)).run(None, self.feeds(3, 2))
            if value.dtype == self.dtype and value.size <= MAX_ELEMENTS and value.ndim <= 5:
                self.floats.append(name)
            elif value.dtype == np.int64 and value.size <= 4 and abs(value).max(initial=0) <= 20:
                self.sizes.append(name)
            else:
                return
            self.lines.append(line)

    def _filled(self, step, name, floats):
        x, y = self.dice.choice(floats[-3:]), self.dice.choice(floats)
        words = {"OUT": name, "X": x, "Y": y, **{f"T{n}": f"{name}_{n}" for n in (1, 2, 3)}}
        text = re.sub(r"\{\{(.*?)\}\}", lambda match: self.dice.choice(match[1].split("|")), step)
        text = re.sub(r"\$(\w+)", lambda match: self._constant(match[1]), text)
        text = re.sub(r"\bS\b", lambda _: self.dice.choice(self.sizes), text)
        text = re.sub(r"\w+", lambda match: words.get(match[0], match[0]), text)
        return re.sub("BODY|LOOP", lambda match: self._branch() if match[0] == "BODY" else self._loop(), text)

    def _branch(self):
        name = self._name()
        return f"b () => ({self.type}[] {name}) {{ {self._inner_step(name, self.floats)} }}"

    def _loop(self):
        i, c, v, d, w, s = (self._name() for _ in range(6))
        condition = self.dice.choice(
            [f"Identity({c})", f"Identity({c})", f"Less({i}, {self._constant('stride')})"]
        )
        nodes = self._inner_step(w, [*self.floats, v, v, v]), self._inner_step(s, [*self.floats, v])
        ends = f"(int64 {i}, bool {c}, {self.type}[] {v}) => (bool {d}, {self.type}[] {w}, {self.type}[] {s})"
        return f"b {ends} {{ {d} = {condition}  {'  '.join(nodes)} }}"

    def _inner_step(self, name, floats):
        return self._filled(self.dice.choice(PLAIN_STEPS), name, floats)

    def _constant(self, kind):
        value, name = np.array(self.dice.choice(CONSTANTS[kind])), self._name()
        self.constants[name] = value.astype(self.dtype) if value.dtype.kind == "f" else value
        return name

    def _name(self):
        self.count += 1
        return f"v{self.count}"
