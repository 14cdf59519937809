"""The inputs that verification runs on: seeded values, edge values, and sizes of 0 and 1."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt

from graphviz_core.analysis.interpreter.test_values import generator
from graphviz_core.analysis.shapes.sizing import BATCH, MAX_ELEMENTS, OpenInputs, Shapes, Sizes
from graphviz_core.explain.verify.indices import expected_values, index_range
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.sizes import substitute
from graphviz_core.ir.tensors import Array, Tensor

MAX_SWEEPS = 8  # trials that take indices on through their tables
MAX_VARIED_SIZES = 4  # open sizes that are set to 0 and to 1 on their own
MAX_EXPECTED_VALUES = 4  # of one input
MAX_WORDS = 64
WORDS = (b"", b"1", b"the quick brown fox")

Values = Callable[[str, DType, tuple[int, ...]], npt.ArrayLike]  # for one input


@dataclass(frozen=True)
class Trial:
    name: str
    feeds: dict[str, Tensor]


@dataclass(frozen=True)
class Trials:
    """All the trials for one choice of sizes. Each differs from the seeded one in one way."""

    inputs: OpenInputs
    sizes: Sizes
    given: Mapping[str, Tensor]  # by the user, and then there is one trial only
    first_rows: Mapping[int, Array]  # by a table's size, the indices that matter most

    def __iter__(self) -> Iterator[Trial]:
        if self.given or not self._shapes:
            yield self.mildest()
            return
        yield self._trial("seeded inputs")
        yield from self._sweeps()
        yield from self._float_trials()
        yield from self._integer_trials()
        yield from self._other_trials()
        yield from self._size_trials()

    def mildest(self) -> Trial:
        """The one that a graph is most likely to accept."""
        name = "your feed" if self.given else "seeded floats between 0 and 1"
        return self._trial(name, _uniform(0.05, 0.95), self._is_float, self.inputs.shapes(self.sizes))

    def _sweeps(self) -> Iterator[Trial]:
        sizes = [(count, math.prod(self._shapes[name])) for name, count in self._ranges.items()]
        needed = max((math.ceil(count / size) for count, size in sizes if size), default=0)
        for sweep in range(1, min(needed, MAX_SWEEPS)):
            yield self._trial(
                f"further indices, set {sweep}", self._indices(sweep), self._ranges.__contains__
            )

    def _float_trials(self) -> Iterator[Trial]:
        if not any(map(self._is_float, self.inputs.names)):
            return
        yield self.mildest()
        for label in ("0", "1", "-1", "tiny", "huge", "NaN", "infinity", "-infinity"):
            yield self._trial(f"every float is {label}", _edge_value(label), self._is_float)
        yield self._trial("edge values, mixed", _mixed_edge_values, self._is_float)

    def _integer_trials(self) -> Iterator[Trial]:
        def is_plain_integer(name: str) -> bool:
            return self._dtype(name).is_integer and name not in self._ranges

        if any(map(is_plain_integer, self.inputs.names)):
            for low, high in ((0, 0), (1, 1), (2, 9), (-100, 100)):
                name = f"every integer is {low}" if low == high else f"integers from {low} to {high}"
                yield self._trial(name, _integers(low, high), is_plain_integer)
        for name in filter(is_plain_integer, self.inputs.names):
            for value in expected_values(self.inputs.inference, name)[:MAX_EXPECTED_VALUES]:
                if value not in (0, 1):
                    yield self._trial(f"{name} is {value}", _all(value), {name}.__contains__)

    def _other_trials(self) -> Iterator[Trial]:
        flags = [name for name in self._shapes if self._dtype(name).kind == "bool"]
        for truth in (False, True) if flags else ():
            shapes = self.inputs.shapes(self.sizes) | {name: self._shapes[name] for name in flags}
            yield self._trial(f"every flag is {truth}", _all(truth), flags.__contains__, shapes)
        if texts := [name for name in self.inputs.names if self._dtype(name).kind == "string"]:
            yield self._trial("words", self._words, texts.__contains__)
        if len(self._shapes) > len(self.inputs.names):
            yield self._trial("inputs in place of their defaults", shapes=self._shapes)

    def _size_trials(self) -> Iterator[Trial]:
        usual, symbols = self.sizes, self.inputs.symbols
        choices = {f"every open size is {size}": dict.fromkeys(usual, size) for size in (1, 0)}
        for symbol in symbols[:MAX_VARIED_SIZES]:
            choices |= {f"{symbol.text} is {size}": usual | {symbol: size} for size in (1, 0)}
            choices[f"{symbol.text} is 0, and other open sizes are 1"] = dict.fromkeys(usual, 1) | {symbol: 0}
        # Twice a size is usually accepted too, and shows an axis that was taken for its neighbour.
        choices["unequal sizes"] = {symbol: size * (1 + (symbol.axis == 2)) for symbol, size in usual.items()}
        shapes = {name: self.inputs.shapes(sizes) for name, sizes in choices.items()}
        seen = [self.inputs.shapes(usual)]
        for shape in ((3,), (2, 3)):
            any_rank = {name: shape for name in self.inputs.unranked if not seen[0][name]}
            shapes[f"inputs of unknown rank are {list(shape)}"] = seen[0] | any_rank
        for name, chosen in shapes.items():
            if chosen not in seen and all(math.prod(shape) <= MAX_ELEMENTS for shape in chosen.values()):
                seen.append(chosen)
                yield self._trial(name, shapes=chosen)

    def _trial(
        self,
        name: str,
        values: Values | None = None,
        applies_to: Callable[[str], bool] = bool,
        shapes: Shapes | None = None,
    ) -> Trial:
        feeds = dict(self.given)
        for node, shape in (shapes or self.inputs.shapes(self.sizes)).items():
            if node not in feeds:
                make = values if values and applies_to(node) else self._seeded
                feeds[node] = _made_up(node, self._dtype(node), shape, make)
        return Trial(name, feeds)

    def _seeded(self, name: str, dtype: DType, shape: tuple[int, ...]) -> npt.ArrayLike:
        if name in self._ranges:
            return self._indices(0)(name, dtype, shape)
        if dtype.kind == "string":
            return b""  # which is also an empty record, for a parser
        if dtype.is_inexact:  # a lone number is usually a rate
            return (_uniform(-2, 2) if shape else _uniform(0.05, 0.95))(name, dtype, shape)
        is_pixel_or_sample = dtype.kind != "bool" and dtype.numpy.itemsize <= 2
        return _integers(*((-(2**15), 2**16) if is_pixel_or_sample else (0, 1)))(name, dtype, shape)

    def _indices(self, sweep: int) -> Values:
        """The rows that matter most, the last and the first, and then the others in any order."""

        def values(name: str, dtype: DType, shape: tuple[int, ...]) -> Array:
            count, size = self._ranges[name], math.prod(shape)
            rng = generator(name)
            first = [*self.first_rows.get(count, [])[:size], count - 1, 0]
            order = np.concatenate([first, rng.choice(count, min(count, size * MAX_SWEEPS), replace=False)])
            order = order[np.sort(np.unique(order, return_index=True)[1])]
            return np.take(order, sweep * size + np.arange(size), mode="wrap").reshape(shape)

        return values

    def _words(self, name: str, dtype: DType, shape: tuple[int, ...]) -> Array:
        """The graph's own strings, such as the keys of a table, and a few others."""
        constants = filter(None, map(self.inputs.model.opset.constant_value, self.inputs.model.main))
        texts = [value for value in constants if value.dtype is dtype and value.size > 1]
        own = [value.array.flat[row] for value in texts for row in self.first_rows.get(value.size, [])]
        own += [word for value in texts for word in value.array.flat[:MAX_WORDS]]
        return np.resize(np.array([*own[: max(math.prod(shape) - 1, 1)], *reversed(WORDS)], object), shape)

    def _dtype(self, name: str) -> DType:
        return self.inputs.inference.fact(Ref(name)).dtype

    def _is_float(self, name: str) -> bool:
        return self._dtype(name).is_inexact and name not in self._ranges

    @cached_property
    def _shapes(self) -> Shapes:
        """Of every input, and of those that have a default too."""
        shapes = self.inputs.shapes(self.sizes)
        for node in self.inputs.model.main:
            fact = self.inputs.inference.fact(node.output())
            has_default = self.inputs.model.opset.traits(node).has_default
            if has_default and fact.dtype.kind not in ("handle", "unknown"):
                sizes = [substitute(size, self.sizes) for size in (fact.dims if fact.rank else ())]
                shapes[node.name] = tuple(size if isinstance(size, int) else BATCH for size in sizes)
        return shapes

    @cached_property
    def _ranges(self) -> dict[str, int]:
        numbers = [name for name in self._shapes if self._dtype(name).kind in ("int", "uint", "float")]
        ranges = {name: index_range(self.inputs.inference, name) for name in numbers}
        return {name: count for name, count in ranges.items() if count}


def _made_up(name: str, dtype: DType, shape: tuple[int, ...], values: Values) -> Tensor:
    if math.prod(shape) > MAX_ELEMENTS:
        limit = f"the limit is {MAX_ELEMENTS:,} elements"
        raise FoldlensError(f"The input {name!r} is too large to verify on: {limit}.")
    with np.errstate(all="ignore"):
        array = np.asarray(values(name, dtype, shape)).astype(dtype.numpy)
    return Tensor.of(np.broadcast_to(array, shape), dtype)


def _all(value: int) -> Values:
    return lambda name, dtype, shape: value


def _uniform(low: float, high: float) -> Values:
    def values(name: str, dtype: DType, shape: tuple[int, ...]) -> Array:
        real, imaginary = (generator(name + part).uniform(low, high, shape) for part in ("", "/imaginary"))
        return real + 1j * imaginary if dtype.kind == "complex" else real

    return values


def _integers(low: int, high: int) -> Values:
    def values(name: str, dtype: DType, shape: tuple[int, ...]) -> Array:
        least, most = (0, 1) if dtype.kind == "bool" else (dtype.limits.min, dtype.limits.max)
        return generator(name).integers(max(low, least), min(high, most), shape, endpoint=True)

    return values


def _edge_value(label: str) -> Values:
    return lambda name, dtype, shape: _edge_values(dtype)[label]


def _mixed_edge_values(name: str, dtype: DType, shape: tuple[int, ...]) -> Array:
    return generator(name).choice(list(_edge_values(dtype).values()), shape)


def _edge_values(dtype: DType) -> dict[str, float]:
    limits = dtype.limits
    return {
        "0": 0.0,
        "1": 1.0,
        "-1": -1.0,
        "tiny": float(limits.tiny) ** 0.75,
        "huge": float(limits.max) ** 0.75,
        "NaN": np.nan,
        "infinity": np.inf,
        "-infinity": -np.inf,
    }
