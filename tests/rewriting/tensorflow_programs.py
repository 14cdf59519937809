"""Random TensorFlow programs that are rich in shape arithmetic, empty tensors, NaN and control flow.

Each step is first run eagerly on every feed, and kept only if most feeds survive it. So the graph that
is then built from the steps runs, whatever its shapes have become.
"""

import random
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

v1, raw = tf.compat.v1, tf.raw_ops
FEEDS = 8
NUMBERS = [0, 1, 1, 2, -1, 3]
ODD_FLOATS = [np.nan, np.inf, 0.5]


def constant(rng, x, shape=None):
    shape = rng.choice([(), (), (1,), (1, 1), (2,), (3,), (2, 1), (0,)]) if shape is None else shape
    numbers = NUMBERS + ODD_FLOATS * x.dtype.is_floating
    values = rng.choices(numbers, k=rng.choice([1, 1, 3]))
    return tf.constant(np.resize(np.array(values, x.dtype.as_numpy_dtype), shape))


def shape(x):
    return raw.Shape(input=x)  # `tf.shape` would fold it


def size(rng, *tensors):
    """A computed size, which may well be 0 or -1."""
    a, b = (
        rng.choice([lambda s: s[0], lambda s: s[-1], tf.reduce_prod])(shape(rng.choice(tensors)))
        for _ in "ab"
    )
    return rng.choice([
        lambda: a, lambda: a, lambda: a - 1, lambda: a - 1, lambda: a + 1, lambda: a * b, lambda: a - b,
        lambda: a // 2, lambda: a % 2, lambda: tf.maximum(a, b), lambda: tf.minimum(a, 2), lambda: 2 * a,
        lambda: a * b // tf.maximum(b, 1), lambda: tf.constant(rng.choice([0, 1, 2, -1])),
    ])()  # fmt: skip


def flat(x):
    return tf.reshape(x, [-1])


def gradient_sum(rng, x, y):
    axes = raw.BroadcastGradientArgs(s0=shape(x), s1=shape(y))[0]
    summed = rng.choice([lambda: x * y, lambda: x * y, lambda: y])()
    if rng.random() < 0.3:
        return raw.Sum(input=summed, axis=axes, keep_dims=True)
    return tf.reshape(raw.Sum(input=summed, axis=axes), shape(x))


def window(rng, x, _):
    image, length = tf.cast(tf.reshape(x, [1, -1, 1, 1]), tf.float32), rng.choice([1, 2, 3])
    geometry = {"strides": [1, rng.choice([1, 2]), 1, 1], "padding": rng.choice(["SAME", "VALID"])}
    return tf.cast(shape(raw.AvgPool(value=image, ksize=[1, length, 1, 1], **geometry)), x.dtype)


def one_of_a_list(rng, x, y):
    items = raw.TensorListReserve(element_shape=-1, num_elements=2, element_dtype=x.dtype)
    items = raw.TensorListSetItem(input_handle=items, index=0, item=x)
    stated = rng.choice([shape(y), [2], -1])
    return raw.TensorListGetItem(
        input_handle=items, index=rng.randrange(2), element_shape=stated, element_dtype=x.dtype
    )


ARITHMETIC = [tf.add, tf.subtract, tf.multiply]
STEPS = [
    lambda rng, x, y: tf.split(x, tf.stack([size(rng, x, y), size(rng, x, y)]), num=2)[0],
    *[lambda rng, x, y: rng.choice([*ARITHMETIC, tf.maximum])(x, y)] * 3,
    lambda rng, x, y: rng.choice(ARITHMETIC)(*rng.sample([x, constant(rng, x)], 2)),
    lambda rng, x, y: rng.choice(ARITHMETIC)(rng.choice(ARITHMETIC)(x, constant(rng, x)), constant(rng, x)),
    lambda rng, x, y: rng.choice(ARITHMETIC)(x, rng.choice([raw.ZerosLike, raw.OnesLike])(x=y)),
    lambda rng, x, y: constant(rng, x),
    lambda rng, x, y: tf.identity(x),
    lambda rng, x, y: tf.add_n([x, raw.OnesLike(x=x), raw.ZerosLike(x=x), y]),
    lambda rng, x, y: tf.where(rng.choice([True, [False], [[True]], x > y]), x, y),
    lambda rng, x, y: tf.cast(shape(x), x.dtype),
    lambda rng, x, y: tf.cast(size(rng, x, y) > size(rng, x, y), x.dtype),
    lambda rng, x, y: tf.cast(tf.equal(size(rng, x, y), size(rng, x, y)), x.dtype),
    lambda rng, x, y: tf.cast(raw.Size(input=x) > 0, x.dtype),
    lambda rng, x, y: tf.cast(tf.range(size(rng, x, y), size(rng, x, y), rng.choice([1, 2, -1])), x.dtype),
    lambda rng, x, y: tf.fill([size(rng, x, y), rng.choice([1, 2])], constant(rng, x, ())),
    lambda rng, x, y: tf.reshape(x, rng.choice([[-1], [-1, 1], [-1, 2], [0, -1], [1, -1, 2], [-1, 0]])),
    lambda rng, x, y: tf.reshape(x, rng.sample([size(rng, x), -1], 2)),
    lambda rng, x, y: tf.reshape(x, [size(rng, x, y) for _ in range(rng.choice([1, 2]))]),
    lambda rng, x, y: tf.reshape(flat(x), rng.choice([shape(x), shape(y), [shape(x)[0], -1]])),
    lambda rng, x, y: tf.expand_dims(x, rng.choice([0, -1])),
    lambda rng, x, y: tf.squeeze(x, rng.choice([None, [0], [-1]])),
    lambda rng, x, y: tf.transpose(tf.transpose(x, [1, 0]), rng.choice([[0, 1], [1, 0]])),
    lambda rng, x, y: tf.reverse(x, [rng.choice([0, -1])]),
    lambda rng, x, y: tf.slice(flat(x), [rng.choice([0, 0, 1])], [size(rng, x, y)]),
    lambda rng, x, y: tf.slice(x, shape(x) * 0, shape(y) - rng.choice([0, 1])),
    lambda rng, x, y: x[rng.choice([None, 0, 1, size(rng, y)]) : rng.choice([None, -1, size(rng, x, y)])],
    lambda rng, x, y: x[..., size(rng, x, y) : rng.choice([None, size(rng, x, y)]) : rng.choice([2, -1, -2])],
    lambda rng, x, y: tf.split(x, rng.choice([1, 2, [1, -1]]))[-1],
    lambda rng, x, y: tf.concat([tf.concat([x, y], 0), x], rng.choice([0, -1])),
    lambda rng, x, y: tf.concat([flat(x), constant(rng, x, (1,)), constant(rng, x, (0,))], 0),
    lambda rng, x, y: tf.stack(rng.choice([[x], [x, y]]), rng.choice([0, -1])),
    lambda rng, x, y: tf.tile(flat(x), [size(rng, x, y)]),
    lambda rng, x, y: tf.pad(flat(x), [[0, size(rng, x, y)]]),
    lambda rng, x, y: tf.broadcast_to(x, rng.choice([shape(y), raw.BroadcastArgs(s0=shape(x), s1=shape(y))])),
    lambda rng, x, y: rng.choice([raw.Sum, raw.Prod, raw.Max, raw.Min])(
        input=x, axis=tf.constant(rng.choice([[], [0], [-1]]), tf.int32), keep_dims=rng.random() < 0.6
    ),
    lambda rng, x, y: tf.matmul(x, constant(rng, x, (rng.choice([0, 1, 2, 3]), 2))),
    lambda rng, x, y: tf.matmul(x, y, transpose_b=True),
    lambda rng, x, y: tf.nn.bias_add(x, rng.choice([flat(y), constant(rng, x, (rng.choice([1, 2]),))])),
    lambda rng, x, y: tf.gather(x, tf.range(size(rng, x, y)), axis=rng.choice([0, -1])),
    lambda rng, x, y: tf.cast(tf.one_hot(shape(x), size(rng, x, y)), x.dtype),
    lambda rng, x, y: raw.Select(condition=rng.choice([True, [False], flat(y) > 0]), x=x, y=y),
    lambda rng, x, y: tf.broadcast_to(constant(rng, x), [size(rng, x, y), size(rng, x, y)]),
    lambda rng, x, y: tf.unstack(x, rng.choice([1, 2]), rng.choice([0, -1]))[0],
    gradient_sum,
    gradient_sum,
    window,
    one_of_a_list,
]


def turned(rng, x):
    return raw.Transpose(x=x, perm=rng.choice([[1, 0], [1, 0], [0, 2, 1], [2, 0, 1], [1, 0, 2]]))


def refolded(rng, x, y):
    target = rng.choice([[-1], [-1, 1], [1, -1, 2], [-1, 2], shape(y), shape(y)[::-1], [size(rng, y), -1]])
    return rng.choice([raw.Reshape(tensor=x, shape=target), tf.expand_dims(x, rng.choice([0, -1]))])


def pointwise(rng, x):
    return rng.choice(ARITHMETIC)(x, rng.choice([constant(rng, x), tf.stop_gradient(x), tf.abs(x)]))


def after_unread_work(rng, x, y):
    with tf.control_dependencies([tf.group(tf.abs(y), tf.negative(x))]):
        return tf.identity_n([tf.abs(x), y])[0]


# Steps in which `deploy` finds something to merge or collapse
MOVES = [
    lambda rng, x, y: turned(rng, pointwise(rng, turned(rng, x))),
    lambda rng, x, y: turned(rng, turned(rng, x) - turned(rng, y)),
    lambda rng, x, y: refolded(rng, pointwise(rng, refolded(rng, x, y)), x),
    lambda rng, x, y: refolded(rng, turned(rng, refolded(rng, x, x)), x),
    lambda rng, x, y: tf.squeeze(turned(rng, tf.expand_dims(x, rng.choice([0, -1]))), [rng.choice([0, -1])]),
    lambda rng, x, y: tf.cast(tf.cast(x, rng.choice([tf.float32, tf.float64, tf.float16])), x.dtype),
    lambda rng, x, y: tf.concat(tf.split(x, 2, rng.choice([0, -1])), rng.choice([0, -1])),
    lambda rng, x, y: tf.matmul(*rng.sample([turned(rng, x), x], 2)),
    after_unread_work,
]


def straight(rng, x, y):
    """Two steps that depend only on a seed, as the body of a branch or a loop."""
    seed = rng.random()

    def body(x=x):
        own = random.Random(seed)
        return own.choice(STEPS)(own, own.choice(STEPS)(own, x, y), x)

    return body


def predicate(rng, x, y):
    return rng.choice([lambda: size(rng, x, y) > 0, lambda: tf.identity(rng.random() < 0.5)])()


def functional_if(rng, x, y):
    return tf.cond(predicate(rng, x, y), straight(rng, x, y), straight(rng, y, x))


def case(rng, x, y):
    return tf.switch_case(tf.identity(size(rng, x, y)), [straight(rng, x, y), straight(rng, y, x)])


def loop(rng, x, y):
    turns, body = tf.minimum(size(rng, x, y), 2), straight(rng, x, y)
    invariants = [tf.TensorShape([]), tf.TensorShape(None)]
    return tf.while_loop(lambda i, _: i < turns, lambda i, x: (i + 1, body(x)), (0, x), tuple(invariants))[1]


def switch_and_merge(rng, x, y):
    taken, sides = predicate(rng, x, y), [straight(rng, x, y), straight(rng, x, y)]
    if tf.executing_eagerly():
        return sides[int(taken)]()
    results = []
    for port, side in zip(raw.Switch(data=x, pred=taken), sides, strict=True):
        with tf.control_dependencies([anchor := tf.identity(port)]):
            results.append(tf.identity(side(anchor)))
    return raw.Merge(inputs=results)[0]


def variable(rng, x, y):
    """It declares one shape, and is given another."""
    declared, by_handle = rng.choice([[], [2], [1, 3]]), rng.random() < 0.5
    if tf.executing_eagerly():
        return x
    name = v1.get_default_graph().unique_name("variable")
    if by_handle:
        handle = raw.VarHandleOp(dtype=x.dtype, shape=declared, shared_name=name)
        with tf.control_dependencies([raw.AssignVariableOp(resource=handle, value=x)]):
            return raw.ReadVariableOp(resource=handle, dtype=x.dtype)
    reference = raw.VariableV2(dtype=x.dtype, shape=declared)
    with tf.control_dependencies([raw.Assign(ref=reference, value=x, validate_shape=False)]):
        return tf.identity(reference)


CONTROL = [functional_if, case, loop, switch_and_merge] * 2 + [variable]
REFUSALS = (tf.errors.OpError, ValueError, TypeError, IndexError)


@dataclass
class Program:
    graph: object  # a GraphDef, whose inputs are x0, x1 and x2
    feeds: list
    fetches: list


def program(seed, has_moves=False):
    """`None` if TensorFlow refuses to build even the first step."""
    rng = random.Random(seed)
    dtype = rng.choice([tf.float32, tf.float32, tf.int32, tf.float16, tf.bfloat16])
    declared = [
        rng.choices([None, None, None, None, 1, 2, 3, 0], k=rng.choice([1, 1, 2, 2, 3])) for _ in "xyz"
    ]
    runs = [_feed(rng, declared, dtype) for _ in range(FEEDS)]
    steps = []
    for _ in range(20):
        count = len(runs[0])
        operands = max(rng.randrange(count), rng.randrange(count)), rng.randrange(count)
        step = rng.choice(STEPS + CONTROL + MOVES * 6 * has_moves), rng.random(), operands
        survivors = [[*values, result] for values in runs if (result := _tried(step, values)) is not None]
        if len(survivors) >= max(len(runs) - 2, 3):
            runs, steps = survivors, [*steps, step]
    with tf.Graph().as_default() as graph:
        values = [v1.placeholder(dtype, dims, f"x{index}") for index, dims in enumerate(declared)]
        try:
            for step in steps:
                values.append(_taken(step, values))
        except REFUSALS:
            pass  # the steps so far will do
        results = [tf.identity(rng.choice([value, shape(value)])) for value in values[len(declared) :]]
    feeds = [{f"x{index}:0": run[index].numpy() for index in range(len(declared))} for run in runs]
    fetches = [result.op.name for result in results if rng.random() < 0.6 or result is results[-1]]
    if has_moves and seed % 2:  # some rules need there to be only one
        with graph.as_default():
            fetches = (
                [tf.concat([tf.cast(flat(each), tf.float32) for each in results * 2], 0).op.name]
                if results
                else []
            )
    return Program(graph.as_graph_def(add_shapes=rng.random() < 0.3), feeds, fetches) if results else None


def _feed(rng, declared, dtype):
    sizes = rng.choice([[0, 1], [0, 1], [1, 2], [0, 1, 2, 3], [0], [1], [2]])
    shapes = [[rng.choice(sizes) if size is None else size for size in dims] for dims in declared]
    return [constant(rng, tf.zeros((), dtype), dims) for dims in shapes]


def _taken(step, values):
    function, seed, operands = step
    return function(random.Random(seed), *(values[index] for index in operands))


def _tried(step, values):
    try:
        result = _taken(step, values)
    except REFUSALS:
        return None
    return result if result.shape.rank <= 4 and result.shape.num_elements() <= 200 else None
