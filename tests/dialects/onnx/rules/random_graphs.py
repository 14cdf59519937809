"""Seeded graphs that are rich in no-ops and in arithmetic on shapes, as exporters write them."""

import random

import graphviz_core as fl
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.ir.nodes import Ref

FAR = 2**63 - 1
BRANCHES = """
def keep(v):
    return Identity(v)
def scale(v):
    return Mul(Identity(v), Sqrt(Constant(4.0)))
"""


def random_graph(seed):
    rng = random.Random(seed)
    opset, sizes = rng.choice([15, 18, 21]), rng.choices(["a", "b", 1, 1, 2, 3], k=rng.randint(2, 4))
    lines = [f"dialect('onnx', opset={opset})", BRANCHES, f"x = float32{sizes}"]
    ranks = {"x": len(sizes)}
    for index in range(rng.randint(2, 7)):
        source = rng.choice([*ranks, *list(ranks)[-1:] * 6])
        line = f"v{index} = {_expression(rng, source, ranks)}"
        inference = infer(fl.parse("\n".join([*lines, line])))
        if (rank := inference.fact(Ref(f"v{index}")).rank) and not inference.diagnostics:
            lines.append(line)
            ranks[f"v{index}"] = rank
    return "\n".join([*lines, f"y = {rng.choice(['Neg', 'Identity'])}({list(ranks)[-1]})", "return y"])


def _expression(rng, x, ranks):
    rank, other = ranks[x], rng.choice(list(ranks))
    axis, order = rng.randrange(-rank, rank), rng.sample(range(rank), rank)
    start, end = rng.choice([0, 0, 0, 1, -1, -FAR]), rng.choice([0, 1, -1, 2, 5, FAR, FAR])
    number = rng.choice(["0.0", "1.0", "[[1.0], [1.0]]", f"ConstantOfShape(Shape({other}))"])
    condition = rng.choice(["True", "False", f"Equal(Size({x}), Size({other}))", f"Greater(Size({x}), 0)"])
    target = _target(rng, x, rank)
    allows_zero = "[-1]" not in target and rng.random() < 0.5  # the standard forbids a real 0 beside a -1
    reshape = f"Reshape({x}, {target}, allowzero={allows_zero})"
    return rng.choice(
        [
            *[reshape] * 5,
            *[f"Unsqueeze({x}, [{axis}])", f"Squeeze({x}, [{axis}])", f"Transpose({x}, perm={order})"] * 2,
            f"Transpose({x})",
            f"Flatten({x}, axis={axis})",
            f"Reshape({x}, Shape({other}))",
            f"Expand({x}, Shape({other}))",
            f"Slice({x}, [{start}], [{end}], [{axis}], [{rng.choice([1, 1, 2])}])",
            f"Slice({x}, [-1], [{-FAR}], [{axis}], [-1])",
            f"Tile({x}, {rng.choices([1, 1, 1, 2], k=rank)})",
            f"Pad({x}, {rng.choices([0] * 8 + [1], k=2 * rank)})",
            f"ReduceSum({x}, [{axis}], keepdims={rng.randrange(2)})",
            f"{rng.choice(['Add', 'Sub', 'Mul'])}({', '.join(rng.sample([x, number], 2))})",
            f"Where({condition}, {x}, Neg({other}))",
            f"Concat([Concat([{x}], axis={axis}), {x}], axis={axis})",
            f"If({condition}, then_branch=keep, else_branch=scale, captured=[{x}])",
            f"Dropout(CastLike({x}, {other}))",
        ]
    )


def _target(rng, x, rank):
    """The sizes of `x`, perhaps shuffled, with a 1 among them, and with one of them left to the Reshape."""
    sizes = [f"Unsqueeze(Gather(Shape({x}), {axis}), [0])" for axis in range(rank)]
    if rng.random() < 0.3:
        rng.shuffle(sizes)
    if rng.random() < 0.3 and rank > 1:
        sizes[-2:] = [f"Mul({sizes[-2]}, {sizes[-1]})"]
    if rng.random() < 0.5:
        sizes.insert(rng.randint(0, len(sizes)), "[1]")
    for special in ("[-1]", "[0]"):
        if rng.random() < 0.3:
            sizes[rng.randrange(len(sizes))] = special
    return f"Concat({', '.join(f'Constant({size})' if size[0] == '[' else size for size in sizes)}, axis=0)"
