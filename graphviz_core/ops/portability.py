"""When the result of an op depends on the implementation: the device, the library, the length of a vector.

foldlens's kernels give one of the possible answers. Beyond the sign of zero and last digits, another may
come out when the graph runs.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from graphviz_core.ir.dtypes import FLOAT16, FLOAT64
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.ops.declaration import KernelError, Op
from graphviz_core.ops.evaluation import run_kernel
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.sums import TOLERATED, Terms

# Each doubt is worded as the condition that would remove it.
DENORMAL = "no number is denormal, which some implementations take for zero"
UNORDERED = "it ranks no NaN, whose place depends on the implementation"
ORDER = "the order of its additions, which depends on the implementation, does not matter"
NARROW = "the width of its steps, which depends on the implementation, does not matter"
EXTREME = "no number is NaN, infinite, huge or tiny, where its result depends on the implementation"
OVERFLOW = "every value fits the new type, without which the result depends on the implementation"
REPEATED = "no place is written twice, where the winner depends on the implementation"
SENSITIVE = "its rounding, which depends on the implementation, stays in the last digits"

MOVING_FAMILIES = ("input", "constant", "variable", "shape", "array", "control", "container", "io")
NEAR_ZERO = 2.0**-8


def doubt_about(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> str | None:
    """Why another implementation might not give these results of `run_kernel`, if there is a reason."""
    for caveat in (*meaning.arithmetic.caveats, meaning.doubt):
        if doubt := caveat(inputs):
            return doubt
    if not _computes_floats(meaning, inputs, results) or not any(result.size for result in results):
        return None
    with np.errstate(all="ignore"):
        return next(_doubts(meaning, inputs, results), None)


def is_approximate(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
    """Whether the last digits of results about which there is no doubt may yet differ."""
    op = meaning.arithmetic
    if op.exact or not _computes_floats(meaning, inputs, results) or not any(x.size for x in results):
        return False
    with np.errstate(all="ignore"):
        if op.sums:
            return not Terms.of(meaning, inputs, results[0]).add_up_exactly()
        if op.exact_on_whole_numbers or (op.power and (compact(inputs[0].array) == 2).all()):
            return not all(map(_is_whole, (*inputs, *results)))
    return True


def repeats_in(places: Array) -> str | None:
    """A caveat for an op that writes to these places, one in each row."""
    return REPEATED if len(np.unique(places, axis=0)) < len(places) else None


def scattered_twice(inputs: Sequence[Tensor]) -> str | None:
    """A caveat for an op that takes a tensor, coordinates in it, and what to put there."""
    x, indices, updates = inputs
    if not x.size or not updates.size:
        return None
    return repeats_in(indices.array.reshape(np.prod(indices.shape[:-1]), indices.shape[-1]))


def nudged(x: Tensor, ulps: Array | int) -> Tensor:
    """With its last bits changed, if it holds floats."""
    if not x.dtype.is_inexact:
        return x
    with np.errstate(all="ignore"):
        moved = np.asarray(compact(x.array) * np.asarray(1 + ulps * float(x.dtype.limits.eps)), x.dtype.numpy)
    return Tensor.of(np.broadcast_to(moved, x.shape), x.dtype)


def _computes_floats(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
    """Whether it does more with some floats than to copy them."""
    op = meaning.arithmetic
    if not any(x.dtype.is_inexact for x in (*inputs, *results)) or op.copies or not meaning.has("kernel"):
        return False
    return meaning.family not in MOVING_FAMILIES or op.exact or op.sums or op.generates


def _doubts(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> Iterator[str]:
    op = meaning.arithmetic
    given, made = ([x for x in tensors if x.dtype.is_inexact] for tensors in (inputs, results))
    is_real = all(x.dtype.is_float for x in (*given, *made))
    is_narrow = any(x.dtype.numpy.itemsize <= 2 for x in (*given, *made))
    if any(map(_has_denormals, made)) or _needs_its_denormals(meaning, inputs, results):
        yield DENORMAL
    if op.ranks and any(np.isnan(_numbers(x)).any() for x in given):
        yield UNORDERED
    if op.casts and not _fits(inputs[0], results[0]):
        yield OVERFLOW
    if op.rounds_quotient and is_narrow:
        yield NARROW
    if op.floors_quotient and _has_denormals(Tensor.of(_numbers(inputs[0]) / _numbers(inputs[1]))):
        yield DENORMAL
    is_settled = (op.exact or op.robust) if is_real else op.exact_on_complex
    if (op.bounded or not is_settled) and not all(np.isfinite(_numbers(x)).all() for x in (*given, *made)):
        yield EXTREME
    if op.masks and not all(np.isfinite(_numbers(x)).all() for x in made):
        yield EXTREME
    if is_settled:
        return
    if op.sums:
        if not _adds_up_in_any_order(meaning, inputs, results[0]):
            yield ORDER
        return
    if is_narrow or (op.in_float32 and any(x.dtype is FLOAT64 for x in made)):
        yield NARROW
    if not all(_is_moderate(x, may_be_tiny=meaning.family == "quantized") for x in given):
        yield EXTREME
    if op.running_product and not _stays_in_range(inputs[0]):
        yield EXTREME
    if op.exponential_less_one and _is_just_below_zero(inputs[0]):
        yield SENSITIVE  # some take 1 off the exponential
    if op.logarithm_of_one_plus and not is_real and (abs(compact(inputs[1].array)) < NEAR_ZERO).any():
        yield SENSITIVE  # and some add 1 before the logarithm
    is_compound = not meaning.elementwise and meaning.family not in ("quantized", "array")
    if (is_compound or op.oscillates) and not _is_stable(meaning, inputs, results):
        yield SENSITIVE


def _numbers(x: Tensor) -> Array:
    """The real numbers that are stored for it."""
    stored = widened(compact(x.array))
    return np.stack([stored.real, stored.imag]) if x.dtype.kind == "complex" else stored


def _has_denormals(x: Tensor) -> bool:
    if not x.dtype.is_inexact or x.dtype is FLOAT16:  # as float32, in which it is computed, it has none
        return False
    sizes = np.abs(_numbers(x))
    return bool(((sizes < np.finfo(sizes.dtype).tiny) & (sizes != 0)).any())


def _needs_its_denormals(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
    """Trained weights often hold a few, to no effect."""
    if not any(map(_has_denormals, inputs)):
        return False
    zeroed = [_without_denormals(x) if _has_denormals(x) else x for x in inputs]
    others = _rerun(meaning, zeroed, results)
    return others is None or not all(map(Tensor.same_as, results, others))


def _without_denormals(x: Tensor) -> Tensor:
    stored = widened(compact(x.array)).copy()
    for part in (stored.real, stored.imag) if x.dtype.kind == "complex" else (stored,):
        part[np.abs(part) < np.finfo(part.dtype).tiny] *= 0
    return Tensor.of(np.broadcast_to(stored.astype(x.dtype.numpy), x.shape), x.dtype)


def _fits(x: Tensor, result: Tensor) -> bool:
    if not (x.dtype.is_inexact and result.dtype.is_integer):
        return True
    whole, limits = np.trunc(widened(compact(x.array)).real), result.dtype.limits
    return bool(((whole >= float(limits.min)) & (whole < float(limits.max + 1))).all())


def _adds_up_in_any_order(meaning: Op, inputs: Sequence[Tensor], result: Tensor) -> bool:
    try:
        terms = Terms.of(meaning, inputs, result)
    except KernelError:
        return False
    return terms.add_up_exactly() or terms.agree_but_for_last_digits(result)


def _is_just_below_zero(x: Tensor) -> bool:
    numbers = _numbers(x)
    return bool(((numbers < 0) & (numbers > -NEAR_ZERO)).any())


def _is_whole(x: Tensor) -> bool:
    """Whether it holds whole numbers so small that arithmetic on them is exact."""
    numbers = _numbers(x)
    return not x.dtype.is_inexact or bool(
        ((numbers % 1 == 0) & (abs(numbers) <= 2 / x.dtype.limits.eps)).all()
    )


def _is_moderate(x: Tensor, *, may_be_tiny: bool) -> bool:
    """Whether no cube overflows or underflows, and no negative zero picks the side of a branch cut."""
    numbers = _numbers(x)
    sizes, least = np.abs(numbers), np.cbrt(np.finfo(numbers.dtype).tiny)
    is_zero = (sizes == 0) & ~(np.signbit(numbers) & (x.dtype.kind == "complex"))
    return bool(((sizes <= 1 / least) & (may_be_tiny | is_zero | (sizes >= least))).all())


def _stays_in_range(factors: Tensor) -> bool:
    """Whether the product of any of them, in any order, does."""
    exponents = np.log2(np.abs(factors.array[factors.array != 0]))
    reach = max(exponents[exponents > 0].sum(), -exponents[exponents < 0].sum())
    return bool(reach < -factors.dtype.limits.minexp)


def _is_stable(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
    """Whether errors in the last bit of its operands, as rounding makes them, stay in the last digits."""
    chance = np.random.default_rng(0)
    shaken = [nudged(x, chance.choice([-1, 1], compact(x.array).shape)) for x in inputs]
    others = _rerun(meaning, shaken, results)
    return others is not None and all(map(_is_close, results, others))


def _is_close(a: Tensor, b: Tensor) -> bool:
    if a.shape != b.shape or not a.dtype.is_inexact:
        return a.same_as(b)
    return bool(np.abs(a.array - b.array).max(initial=0) <= TOLERATED * np.abs(a.array).max(initial=0))


def _rerun(meaning: Op, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> list[Tensor] | None:
    try:
        return run_kernel(meaning, inputs, [x.shape for x in results])
    except KernelError:
        return None
