"""Judging claims about shapes, costs and values."""

import math
from collections.abc import Iterator

import numpy as np

from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.shapes import format_shape, is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_value
from graphviz_core.lessons.answers import read_count, read_shapes, read_values, split_bound
from graphviz_core.lessons.experiments import Experiment, Objection, condition

TOLERANCE = 1e-3  # relative, so that four digits are enough


def shape(test: Experiment, node: str, answer: str) -> Iterator[Objection]:
    readings, fact = read_shapes(answer, test.symbols), test.fact(node)
    if fact.shape in readings:
        return
    claimed = readings[0]
    rank = "it is unknown" if fact.rank is None else _more_or_less(fact.rank, len(claimed))
    conditions = [condition(fact.rank == len(claimed), f"its rank is {len(claimed)}", rank)]
    for axis, size in enumerate(claimed if fact.rank == len(claimed) else ()):
        actual = fact.dims[axis]
        if isinstance(actual, int):
            detail = _more_or_less(actual, size) if isinstance(size, int) else "it is a plain number"
        else:
            detail = f"it depends on {', '.join(sorted(symbol.text for symbol in actual.symbols))}"
        conditions.append(
            condition(actual == size, f"axis {axis} has size {size}", detail * (actual != size))
        )
    yield Objection(f"The shape of `{node}` is not `{format_shape(claimed)}`.", conditions)


def cost(test: Experiment, node: str, answer: str) -> Iterator[Objection]:
    found = test.inspection.costs[test.node(node).name]
    if found.ops is None:
        yield Objection(f"The cost of `{node}` is unknown.")
    else:
        bound, count = split_bound(answer)
        claimed = read_count(count, test.symbols)
        actual = found.ops if isinstance(claimed, int) or found.formula is None else found.formula
        yield from _compare(
            actual, bound, claimed, (f"{node} costs", "operations"), f"The count is {found.rule}."
        )


def size_in_bytes(test: Experiment, node: str, answer: str) -> Iterator[Objection]:
    fact = test.fact(node)
    if not is_static(fact.shape) or not fact.dtype.itemsize:
        yield Objection(f"The size of `{node}` is not known: it is `{fact}`.")
    else:
        how = f"It is `{fact}`, and a {fact.dtype} takes {fact.dtype.itemsize} bytes."
        bound, count = split_bound(answer)
        actual = math.prod(fact.shape) * fact.dtype.itemsize
        yield from _compare(actual, bound, read_count(count, {}), (f"{node} takes", "bytes"), how)


def folds_to(test: Experiment, node: str, answer: str) -> Iterator[Objection]:
    claimed, step = read_values(answer), test.fateful_step(test.node(node).name)
    after = test.history.timeline().node_at(node, step.index) if step else None
    if step is None or after is None or not test.history.model.opset.traits(after).constant:
        yield test.tell_fate(node)
    elif not _matches(after.attrs["value"], claimed):
        text = f"`{node}` does not fold to {answer}. This is what `{step.rule}` has to work with."
        conditions = test.history.replay(step).conditions
        yield Objection(text, [found for found in conditions if found.lacks] or conditions)


def final_input(test: Experiment, place: str, node: str, answer: str) -> Iterator[Objection]:
    """Inputs count from 0. A constant that a rule makes has no name that a lesson could rely on."""
    claimed, result = read_values(answer), test.history.result
    left = result.main.get(test.node(node).name)
    if left is None or int(place) >= len(left.inputs):
        yield test.tell_fate(node)
        return
    value = result.opset.constant_value(result.main.get(left.inputs[int(place)].node))
    if value is None or not _matches(value, claimed):
        found = "it is not a constant" if value is None else ""
        if value is not None and value.size == len(claimed) == 1 and value.dtype.kind != "string":
            found = _more_or_less(value.array.item(), claimed[0])
        failed = condition(False, f"its input {place} is {answer}", found)
        yield Objection(f"`{node}` ends as a `{left.op}` with other inputs.", [failed])


def gives(test: Experiment, node: str, answer: str, when: str, input: str, value: str) -> Iterator[Objection]:
    """`when` is `before` or `after` folding. Every element of the input is given the one value."""
    claimed, declared = read_values(answer), test.fact(input)
    if not is_static(declared.shape):
        raise FoldlensError(f"Every size of {input!r} must be known.")
    model = test.model if when == "before" else test.history.result
    try:
        number = np.array(read_values(value)[0], declared.dtype.numpy)
    except (ValueError, OverflowError):
        raise FoldlensError(f"{input!r} is {declared}, which cannot hold {value}.") from None
    values = run(model, {input: Tensor.splat(number, declared.shape, declared.dtype)}, [node]).values
    subject = model.main[node]
    if subject.output() not in values or not _matches(values[subject.output()], claimed):
        known = [
            condition(True, f"{ref.short} gives {format_value(values[ref])}")
            for ref in subject.inputs
            if ref in values
        ]
        yield Objection(
            f"`{node}` does not give {answer}. {when.title()} folding, its op is `{subject.op}`.", known
        )


def runs_once(test: Experiment, node: str) -> Iterator[Objection]:
    costs = test.inspection.costs
    if costs[test.node(node).name].per_iteration:
        conditions = [
            condition(False, f"{name} is outside the loop", f"its op is {test.node(name).op}")
            for name in test.node(node).producers
            if costs[name].per_iteration
        ]
        yield Objection(f"`{node}` runs in every iteration of a loop.", conditions)


def _compare(
    actual: Size, bound: str, claimed: Size, words: tuple[str, str], how: str
) -> Iterator[Objection]:
    """`words` stand before and after the count."""
    if isinstance(actual, int) and isinstance(claimed, int):
        holds = {"over": actual > claimed, "under": actual < claimed, "": actual == claimed}[bound]
        amount, detail = f"{bound} {claimed:,}".strip(), _more_or_less(actual, claimed)
    elif bound:
        raise FoldlensError(f"Write a whole number after {bound!r}.")
    else:
        holds, amount, detail = actual == claimed, str(claimed), ""
    if not holds:
        detail = "it is twice that" if actual == 2 * claimed != 0 else detail
        yield Objection(how, [condition(False, f" {amount} ".join(words), detail)])


def _more_or_less(actual: float, claimed: float) -> str:
    if actual == claimed:
        return ""
    return "it is more" if actual > claimed else "it is less"


def _matches(tensor: Tensor, claimed: list[float]) -> bool:
    """One number stands for a tensor that holds nothing else."""
    fits = tensor.dtype.kind != "string" and len(claimed) in (1, tensor.size)
    return fits and np.allclose(tensor.array.ravel(), claimed, rtol=TOLERANCE, atol=0, equal_nan=True)
