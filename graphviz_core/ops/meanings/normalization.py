"""Scaling elements by what their neighbours hold: by moments, by softmax, or across nearby channels."""

from typing import Any

import numpy as np

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext
from graphviz_core.ops.declaration import Cost
from graphviz_core.ops.meanings.reductions import Axes


def per_element(context: CostContext, x: Fact, count: int, work: str) -> Cost:
    return Cost(count * context.size(x), f"{count} for each element: {work}")


def normalization_cost(context: CostContext, x: Fact, *, finds_moments: bool) -> Cost:
    if finds_moments:
        return per_element(context, x, 6, "1 for the mean, 3 for the variance, 2 to scale and shift")
    return per_element(context, x, 2, "scale and shift")


def softmax_cost(context: CostContext, logits: Fact) -> Cost:
    return Cost(5 * context.size(logits), "5 per element: maximum, shift, exp, sum and normalize")


def local_response_cost(context: CostContext, x: Fact, neighbours: int) -> Cost:
    return Cost(context.size(x) * (neighbours + 4), "elements × (channels in the window + 4)")


def softmax(logits: Array, axis: Axes | int = -1) -> Any:
    weights = np.exp(logits - logits.max(axis, keepdims=True, initial=-np.inf))
    return weights / weights.sum(axis, keepdims=True)


def log_softmax(logits: Array, axis: Axes | int = -1) -> Any:
    shifted = logits - logits.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def neighbour_sums(x: Array, before: int, after: int) -> Array:
    """Each element, plus this many on either side of it on the last axis."""
    sums = x.copy()
    for distance in range(1, min(max(before, after) + 1, x.shape[-1])):
        if distance <= before:
            sums[..., distance:] += x[..., :-distance]
        if distance <= after:
            sums[..., :-distance] += x[..., distance:]
    return sums
