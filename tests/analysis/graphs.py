"""Small models for the tests of inference and of running."""

from dataclasses import replace
from textwrap import dedent

from graphviz_core.dialects.loading import parse
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import Node, Ref


def model_of(text, **functions):
    """A function is given as its body and the names of its results. Its placeholders are its arguments."""
    library = {name: _function(name, *parts) for name, parts in functions.items()}
    return replace(parse(dedent(text)), functions=library)


def counting_loop(start, turn, limit="Const(3)"):
    """A loop of `limit` turns. `turn` makes `new` from `old` and the counter `i`. It gives `out`."""
    return f"""
{dedent(start)}
limit = {limit}
bound = Enter(limit, frame_name="loop", is_constant=True)
i_in = Enter(0, frame_name="loop")
i_now = Merge(i_in, i_next)
in_ = Enter(start, frame_name="loop")
now = Merge(in_, next_)
less = Less(i_now, bound)
goes_on = LoopCond(less)
i_switch = Switch(i_now, goes_on)
switch = Switch(now, goes_on)
out = Exit(switch[0])
i = Identity(i_switch[1])
old = Identity(switch[1])
one = Const(1, after=[i])
i_new = AddV2(i, one)
i_next = NextIteration(i_new)
{dedent(turn)}
next_ = NextIteration(new)
"""


def _function(name, text, *results):
    nodes = [
        Node(node.name, "_Arg", attrs={"T": node.attrs["dtype"], "index": 0})
        if node.op == "Placeholder"
        else node
        for node in parse(dedent(text)).main
    ]
    returns = [
        Node(f"result{index}", "_Retval", (Ref.parse(result),), attrs={"index": index})
        for index, result in enumerate(results)
    ]
    arguments = tuple(node.name for node in nodes if node.op == "_Arg")
    return Function(name, Graph.of(nodes + returns), arguments, tuple(node.name for node in returns))


def with_attrs(model, name, **attrs):
    node = model.main[name]
    return replace(
        model, main=Graph({**model.main.nodes, name: replace(node, attrs={**node.attrs, **attrs})})
    )
