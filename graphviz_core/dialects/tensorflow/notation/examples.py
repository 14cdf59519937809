"""The texts that the playground shows of TensorFlow's notation."""

FIRST_GRAPH = """\
# One line for each node.
# None leaves a size open.
x = float32[None, 1, 1, 8]

# Change a 1 in x to 2, and see what stops.
swap = Transpose(x, [0, 2, 1, 3])

sixteen = Const(16.0)
scale = Sqrt(sixteen)
scaled = Mul(swap, scale)
y = Reshape(scaled, [-1, 4])
"""

CHEAT_SHEET = """\
x = float32[None, 3]            # an input; None leaves a size open
c = Const([1.0, 2.0, 3.0])      # 1.0 is a float, and 1 an integer
y = Mul(x, c)                   # any TensorFlow op, by its name
s = Sum(y, [1], keep_dims=True) # a literal becomes a constant
p = Split(1, y, num_split=3)
z = AddV2(p[0], p[2])           # one of several outputs
block.r = Relu(z, after=[s])    # a scope, and a control input

def twice(v: float32):          # a function, for calls, If and While
    return Mul(v, 2)
"""
