"""Random float and integer graphs, rich in things to fold, with control edges and branches."""

from hypothesis import strategies as st

UNARY = [
    "Neg({x})",
    "Abs({x})",
    "Identity({x})",
    "ZerosLike({x})",
    "OnesLike({x})",
    "Transpose({x}, [0, 1, 2])",
    "Transpose(Transpose({x}, [2, 0, 1]), [1, 2, 0])",
    "ReverseV2({x}, [1])",
    "ReverseV2({x}, [2])",
    "Tile({x}, [1, 1, 1])",
    "Slice({x}, [0, 0, 0], [-1, 1, -1])",
    "Sum({x}, [1], keep_dims=True)",
    "Sum({x}, [2], keep_dims=True)",
    "Reshape(Reshape({x}, [-1]), Shape({x}))",
    "Reshape({x}, Pack([Gather(Shape({x}), 0), Const(1), Const(-1)]))",
    "Squeeze(Pack([{x}]), squeeze_dims=[0])",
    "IdentityN([{x}, {y}])[0]",
    "Split(0, {x}, num_split=1)",
    "StopGradient({x})",
    "Transpose(Neg(Transpose({x}, [2, 0, 1])), [1, 2, 0])",
    "Reshape(Abs(ExpandDims({x}, 0)), Shape({x}))",
    "Abs({x}, after=[NoOp(after=[Neg({y})])])",
]
BINARY = [
    "AddV2({x}, {y})",
    "Sub({x}, {y})",
    "Mul({x}, {y})",
    "Maximum({x}, {y})",
    "SelectV2({p}, {x}, {y})",
    "AddV2(AddV2({x}, 2), 3)",
    "Mul(3, Mul({x}, {y}))",
    "AddN([{x}, Neg({x}), {x}])",
    "BroadcastTo({x}, Shape(Sub({x}, {y})))",
    "Max(ConcatV2([ConcatV2([{x}, {x}], 1), {x}], 1), [1], keep_dims=True)",
]
CONSTANTS = ["0", "1", "2", "-3"]


@st.composite
def graphs(draw):
    """Every value has a shape that broadcasts to [batch, 1, 3]. The graph's result is `out`."""
    dtype = draw(st.sampled_from(["float32", "int32"]))
    lines = [f"x = {dtype}[{draw(st.sampled_from(['None', '2']))}, 1, 3]", "p = bool[()]"]
    lines += ["yes = Const(True)", "no = Const(False)"]
    values = ["x"]
    for index, number in enumerate(draw(st.lists(st.sampled_from(CONSTANTS), min_size=1, max_size=3))):
        lines.append(
            f"c{index} = Const({number}, dtype='{dtype}', shape=[1, 1, {draw(st.sampled_from([1, 3]))}])"
        )
        values.append(f"c{index}")

    def expression(operands):
        x, y = draw(st.sampled_from(operands)), draw(st.sampled_from(operands))
        return draw(st.sampled_from(UNARY + BINARY)).format(x=x, y=y, p=predicate())

    def predicate():
        return draw(st.sampled_from(["p", "yes", "no"]))

    for index in range(draw(st.integers(1, 9))):
        name = f"v{index}"
        if draw(st.integers(0, 3)) == 0:
            lines.append(f"s{index} = Switch({draw(st.sampled_from(values))}, {predicate()})")
            sides = []
            for port in (0, 1):
                anchor = f"a{index}_{port}"
                lines.append(f"{anchor} = Identity(s{index}[{port}])")
                lines.append(f"{anchor}c = Const(1, dtype='{dtype}', shape=[1, 1, 1], after=[{anchor}])")
                sides.append(expression([anchor, f"s{index}[{port}]", f"{anchor}c"]))
            body = f"Merge([{', '.join(sides)}])[0]"
        else:
            body = expression(values)
        after = draw(st.lists(st.sampled_from(values), max_size=2, unique=True))
        lines.append(
            f"{name} = Identity({body}, after=[{', '.join(after)}])"
            if after or body.endswith("]")
            else f"{name} = {body}"
        )
        values.append(name)
    lines.append(f"out = AddV2({values[-1]}, {draw(st.sampled_from(values))})")
    return "\n".join(lines)
