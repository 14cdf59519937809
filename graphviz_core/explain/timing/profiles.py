"""Times from a profile that was made elsewhere: whether it is of this model, and at which sizes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphviz_core.analysis.costs.timings import Timings
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.dialects.running.kernels import Run
from graphviz_core.explain.timing.placing import is_akin, is_alike, placed, timings_of
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.shapes import Dims, format_shape, is_static
from graphviz_core.ir.sizes import Size, substitute
from graphviz_core.ir.wording import clipped, only_if, plural

FEWEST_RECOGNISED = 0.25  # of the kernels; an optimizer makes up names for many
MOST_MISFITS = 0.2  # of the shapes; an optimizer pads some

Shape = tuple[int, ...]


def read_timings(data: bytes, name: str, model: Model, inference: Inference) -> Timings:
    """Raises `FoldlensError` with the reason alone."""
    runtime = model.dialect.runtime
    every = placed([run for run in runtime.read_profile(data, model) if run], model)
    if not every:
        raise FoldlensError(f"it times no node. {runtime.how_to_profile}")
    _require_names(every, model)
    by_sizes = defaultdict(list)
    for run in every:
        by_sizes[tuple(_sizes(run, model, inference).items())].append(run)
    sizes, runs = max(reversed(by_sizes.items()), key=lambda item: len(item[1]))
    notes = [
        *_misfits(runs[-1], model, inference, dict(sizes)),
        *only_if(len(runs) == 1, "A single run may include the runtime’s warming up."),
        *only_if(
            len(runs) < len(every), f"Left out: {plural(len(every) - len(runs), 'run')} at other sizes."
        ),
    ]
    inputs = _input_shapes(runs[-1], model, inference, dict(sizes))
    return replace(timings_of(runs, runtime.title, model), file=name, inputs=inputs, notes=notes)


def _require_names(runs: Sequence[Run], model: Model) -> None:
    kernels = {kernel.name: kernel for run in runs for kernel in run}
    strangers = [name for name, kernel in kernels.items() if not is_akin(kernel, model)]
    if len(strangers) > (1 - FEWEST_RECOGNISED) * len(kernels):
        raise FoldlensError(
            f"it is a profile of another model: {len(strangers):,} of its {plural(len(kernels), 'kernel')}, "
            f"such as {clipped(strangers[0])!r}, match no node of {model.name}"
        )


def _shapes(run: Run, model: Model) -> Iterator[tuple[Ref, Shape]]:
    """The real shapes of tensors of the main graph."""
    for kernel in run:
        if kernel.site and len(kernel.site) == 1 and not kernel.is_part and is_akin(kernel, model):
            node = model.main[kernel.site[0]]
            if kernel.first_input is not None and node.inputs and is_alike(kernel, model):
                yield node.inputs[0], kernel.first_input
            if kernel.first_output is not None:
                yield node.output(), kernel.first_output


def _sizes(run: Run, model: Model, inference: Inference) -> dict[Size, int]:
    """The values of the inputs' open sizes, from the tensors that have one as a size of their own."""
    wanted = {Expr.of(symbol) for symbol in inference.symbols() if symbol.axis is not None}
    votes: dict[Size, Counter[int]] = defaultdict(Counter)
    for ref, shape in _shapes(run, model) if wanted else ():
        fact = inference.fact(ref)
        pairs = list(zip(fact.dims, shape, strict=True)) if fact.rank == len(shape) else []
        if all(size == real for size, real in pairs if isinstance(size, int)):
            for size, real in pairs:
                votes[size][real] += size in wanted
    return {size: votes[size].most_common(1)[0][0] for size in sorted(wanted & votes.keys(), key=str)}


def _sized(fact: Fact, sizes: dict[Size, int]) -> Dims:
    values = {min(size.symbols): real for size, real in sizes.items() if isinstance(size, Expr)}
    return tuple(substitute(size, values) for size in fact.dims)


def _input_shapes(run: Run, model: Model, inference: Inference, sizes: dict[Size, int]) -> dict[str, Shape]:
    seen = dict(_shapes(run, model))
    facts = {node.name: inference.fact(node.output()) for node in input_nodes(model) if not node.inputs}
    shapes = {
        name: seen.get(Ref(name)) if fact.rank is None else _sized(fact, sizes)
        for name, fact in facts.items()
        if fact.dtype.kind != "handle"
    }
    return {name: shape for name, shape in shapes.items() if shape is not None and is_static(shape)}


def _may_be(own: Dims, real: Shape) -> bool:
    """In any order, since an optimizer may change a tensor's layout."""
    if is_static(own):
        return math.prod(own) == math.prod(real)
    return len(own) != len(real) or Counter(size for size in own if isinstance(size, int)) <= Counter(real)


def _misfits(run: Run, model: Model, inference: Inference, sizes: dict[Size, int]) -> list[str]:
    unchanged = [kernel for kernel in run if is_alike(kernel, model) and not kernel.is_renamed]
    real = dict(_shapes(unchanged, model)) or dict(_shapes(run, model))
    own = {
        ref: _sized(fact, sizes)
        for ref in real
        if ref.node in inference.graph and (fact := inference.fact(ref)).rank and fact.dtype.is_inexact
        if inference.graph[ref.node].inputs or model.opset.traits(inference.graph[ref.node]).input
    }
    misfits = [ref for ref, shape in own.items() if not _may_be(shape, real[ref])]
    if not misfits:
        return []
    there, here = format_shape(real[misfits[0]]), format_shape(own[misfits[0]])
    example = f"{model.tensor_name(misfits[0])} is {there} there, and {here} here"
    if len(misfits) > MOST_MISFITS * len(own):
        raise FoldlensError(f"it was made at other sizes, or of another model: {example}")
    return [f"The profile has another size for {plural(len(misfits), 'tensor')}: {example}."]
