"""The texts that the playground shows of ONNX's notation."""

FIRST_GRAPH = """\
dialect("onnx", opset=18)

# A name in quotes leaves a size open.
x = float32["batch", 1, 1, 8]

# Change a 1 in x to 2, and see what stops.
swap = Transpose(x, perm=[0, 2, 1, 3])

sixteen = Constant(16.0)
scale = Sqrt(sixteen)
scaled = Mul(swap, scale)
y = Reshape(scaled, [-1, 4])
"""

CHEAT_SHEET = """\
dialect("onnx", opset=18)        # the first line
x = float32["batch", 3]          # an input, with a named size
w = Initializer([1.0, 2.0, 3.0]) # 1.0 is a float, and 1 an int64
y = Mul(x, w)                    # any ONNX op, by its name
c = Clip(y, None, 6)             # None leaves an input out
p = Split(c, [1, 2], axis=1)     # a literal becomes a constant
block.r = Relu(p[1])             # a scope, and a second output

def flip(v):                     # a body, for If, Loop and Scan
    return Neg(v)
z = If(True, then_branch=flip, else_branch=flip, captured=[y])
"""
