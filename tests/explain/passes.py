"""A profile of two passes, and a graph on which they take turns."""

from dataclasses import replace

from graphviz_core.dialects.tensorflow.dialect import DIALECT
from graphviz_core.rewriting.passes import deploy_profile
from graphviz_core.rules.declaration import ROUNDING

# The first pass knows `size`, the second computes `count` and `one`, and the first then drops the product.
GRAPH = """
x = float32[4]
size = Size(x)
count = Cast(size, DstT=float32)
one = Sign(count)
y = Mul(x, one)
"""


def use_two_passes(monkeypatch):
    """`deploy` becomes safe's pass without one rule, and a pass of that rule, which claims to round."""
    name = "fold-node"
    (folding,) = DIALECT.profiles["safe"].passes
    rules = {name: replace(DIALECT.rules[name], rounds=True, caution=ROUNDING)}
    profile = deploy_profile(folding.without([name]), rules, computing=name)
    monkeypatch.setitem(DIALECT.profiles, "deploy", profile)
