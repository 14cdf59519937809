"""A model with senseless values in place of some of its own, and trying every rule on it."""

from dataclasses import replace

import numpy as np

import graphviz_core as fl
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.rewriting.attempts import attempt

NUMBERS = [0, 0, 1, 1, 1, 2, 3, -1, -1, -2, 7, 2**31 - 1]
SHAPES = [(), (0,), (1,), (2,), (3,), (4,), (1, 1), (2, 2), (0, 2)]


def odd_value(rng, value):
    match value:
        case fl.Tensor() if not value.dtype.numpy.hasobject:
            shape = rng.choice([value.shape, rng.choice(SHAPES)])
            numbers = np.resize(rng.choices(NUMBERS, k=rng.choice([1, 4])), shape)
            return fl.Tensor.of(numbers.astype(value.dtype.numpy), value.dtype)
        case StoredShape():
            return StoredShape(
                rng.choice([None, tuple(rng.choices([None, 0, 1, 2, 2**40], k=rng.randrange(5)))])
            )
        case bool():
            return not value
        case int():
            return rng.choice(NUMBERS[:-1])
        case (int(), *_):
            return tuple(rng.choices(NUMBERS, k=rng.choice([0, 1, len(value)])))
    return value


def odd_version(model, rng):
    def odd(node):
        attrs = {
            key: odd_value(rng, value) if rng.random() < 0.35 else value for key, value in node.attrs.items()
        }
        return replace(
            node, attrs=attrs | {key: node.attrs[key] for key in ("N", *model.opset.derived) if key in attrs}
        )

    return replace(model, main=Graph.of(map(odd, model.main)))


def try_everything(model, profile):
    history = fl.fold(model, profile=profile)
    context = history.records[None].context_at(0)
    for node in model.main:
        for rule in history.profile.rules():
            for condition in attempt(rule, node, context).conditions if rule.is_for(node.op) else ():
                assert "{" not in condition.text + condition.detail
