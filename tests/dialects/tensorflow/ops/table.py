"""Writing tables of cases whose answers are recorded from TensorFlow.

A table is a file `tests/dialects/tensorflow/ops/cases/<name>.py` with a list `CASES`:

    CASES = [
        case("Sum", noise(2, 3), [-1], keep_dims=True).costing(6),
        case("Cast", of("float16", [1.5, nan]), DstT="float64"),
        case("Exp", noise(4)).within(1e-4),
        refused("FloorDiv", [1], [0]),
        not_run("MaxPool", noise(1, 3, 4, 4), ksize=[1, 1, 2, 2], ..., data_format="NCHW"),
    ]

An input is a NumPy array, `of(dtype, values)`, `noise(*shape)`, or plain Python values, which become
float32, int32, complex64, bool or string. A list of tensors is written out flat. Attributes that follow
from the inputs (`T`, `N`) are filled in; a dtype is given by name, and a shape as a list.

`python scripts/record_kernels.py <name>` writes `tests/dialects/tensorflow/ops/recorded/<name>.jsonl`, and
`pytest tests/dialects/tensorflow/ops/test_kernels.py -k <name>` checks each case against it:

- the kernel gives TensorFlow's values, unless the op is stateful or has no kernel;
- in each of the `VIEWS`, which hide values, sizes or ranks of the inputs, what is inferred comes true,
  and holds every size that TensorFlow infers;
- the cost can be worked out, if the op has one.
"""

import hashlib
import importlib
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir import dtypes
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor

SUBJECT = "subject"  # the name of the node under test
PLAIN_DTYPES = {"f": "float32", "i": "int32", "c": "complex64", "b": "bool", "S": "string", "U": "string"}

# What each view declares of an input's shape, and whether small integer inputs stay constants.
VIEWS = {
    "constants": None,
    "sizes": (lambda shape: shape, False),
    "open batch": (lambda shape: (None, *shape[1:]) if shape else (), True),
    "open data": (lambda shape: (None,) * len(shape), True),
    "ranks": (lambda shape: (None,) * len(shape), False),
    "unranked data": (lambda shape: None, True),
    "nothing": (lambda shape: None, False),
}


@dataclass(frozen=True, eq=False)
class Case:
    op: str
    inputs: tuple[Tensor, ...]
    attrs: dict
    outcome: str  # what TensorFlow does with it: "runs", "refused" or "not run"
    tolerance: float | None = None
    ops: int | None = None

    def within(self, tolerance):
        """Allow this relative error in place of the usual one for the dtype."""
        return replace(self, tolerance=tolerance)

    def costing(self, ops):
        """Expect this count of operations."""
        return replace(self, ops=ops)

    @property
    def key(self):
        """Changes with anything that could change TensorFlow's answer."""
        attrs = sorted((name, _content(value)) for name, value in self.attrs.items())
        text = repr((self.op, self.outcome, [_content(tensor) for tensor in self.inputs], attrs))
        text = text.replace(", names=()", "")  # TensorFlow has no names for the sizes of a stored shape
        return f"{self.op} {hashlib.sha256(text.encode()).hexdigest()[:10]}"

    def model(self, view="constants"):
        sources = [_source(f"in{index}", tensor, VIEWS[view]) for index, tensor in enumerate(self.inputs)]
        subject = Node(SUBJECT, self.op, tuple(Ref(node.name) for node in sources), attrs=self.attrs)
        return Model(Graph.of([*sources, subject]), dialect=dialect_named())


def case(op, /, *inputs, **attrs):
    signature = signature_of(op)
    tensors = tuple(map(_as_tensor, inputs))
    given = {name: _as_attr(signature.attr_kinds[name], value) for name, value in attrs.items()}
    return Case(op, tensors, {**signature.defaults, **implied_attrs(op, tensors, given), **given}, "runs")


def refused(op, /, *inputs, **attrs):
    """TensorFlow raises an error, so foldlens must give a diagnostic or a `KernelError`."""
    return replace(case(op, *inputs, **attrs), outcome="refused")


def not_run(op, /, *inputs, **attrs):
    """TensorFlow cannot run this on a CPU, so only the shapes that it infers are compared."""
    return replace(case(op, *inputs, **attrs), outcome="not run")


def of(dtype, values):
    """A tensor of the dtype with this name."""
    if dtype == "string":
        encode = np.frompyfunc(lambda text: text.encode() if isinstance(text, str) else text, 1, 1)
        values = encode(np.array(values, object))
    return Tensor.of(values, dtypes.BY_NAME[dtype])


def noise(*shape, dtype="float32", seed=0):
    """Scattered values, the same everywhere: sixteenths from -4 to 4, or whole numbers from 0 to 16."""
    index = np.arange(math.prod(shape), dtype=np.int64).reshape(shape) + 31 * seed + 7 * len(shape)
    scattered = (index**3 * 5 + index * 37 + 11) % 131
    kind = dtypes.BY_NAME[dtype]
    values = (scattered - 65) / 16 if kind.is_inexact else scattered % (2 if dtype == "bool" else 17)
    if kind.kind == "complex":
        values = values + 1j * noise(*shape, seed=seed + 1)
    return np.asarray(values).astype(kind.numpy)


def implied_attrs(op, inputs, given):
    """The dtypes and list lengths that the inputs, which have a `dtype`, give away."""
    arguments = signature_of(op).inputs
    implied, rest = {}, list(inputs)
    for argument in arguments:
        count = _stated_count(argument, given)
        if count is None:  # the lists of unstated length share what is left over
            counts = [_stated_count(other, given) for other in arguments]
            count = (len(inputs) - sum(filter(None, counts))) // counts.count(None)
        mine, rest = rest[:count], rest[count:]
        if argument.number_attr:
            implied[argument.number_attr] = count
        if argument.type_list_attr:
            implied[argument.type_list_attr] = tuple(tensor.dtype for tensor in mine)
        if argument.type_attr and mine:
            implied.setdefault(argument.type_attr, mine[0].dtype)
    return implied


def table_names():
    return sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))


def load_table(name):
    return importlib.import_module(f"tests.dialects.tensorflow.ops.cases.{name}").CASES


def _stated_count(argument, given):
    if argument.type_list_attr in given:
        return len(given[argument.type_list_attr])
    return given.get(argument.number_attr) if argument.is_list else 1


def _as_tensor(value):
    if isinstance(value, np.ndarray | np.generic):
        tensor = of("string", value) if value.dtype.kind in "OSU" else Tensor.of(np.array(value))
    else:
        tensor = value if isinstance(value, Tensor) else of(PLAIN_DTYPES[np.array(value).dtype.kind], value)
    tensor.array.flags.writeable = False  # a kernel must leave its inputs alone
    return tensor


def _as_attr(kind, value):
    if kind.startswith("list("):
        return tuple(_as_attr(kind[len("list(") : -1], element) for element in value)
    match kind:
        case "type":
            return dtypes.BY_NAME[str(value)]
        case "shape":
            return StoredShape(None if value is None else tuple(value))
        case "float":
            return float(np.float32(value))
        case "tensor":
            return _as_tensor(value)
    return value


def _content(value):
    return (value.dtype, value.shape, value.array.tolist()) if isinstance(value, Tensor) else value


def _source(name, tensor, view):
    is_argument = (
        tensor.dtype in (dtypes.INT32, dtypes.INT64) and len(tensor.shape) <= 2 and tensor.size <= 16
    )
    if view is None or (view[1] and is_argument):
        return Node(name, "Const", attrs={"dtype": tensor.dtype, "value": tensor})
    return Node(
        name, "Placeholder", attrs={"dtype": tensor.dtype, "shape": StoredShape(view[0](tensor.shape))}
    )
