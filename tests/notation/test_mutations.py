"""A text with words swapped at random is refused with its place, or opens, shows and saves."""

import contextlib
import random
import re

import pytest

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.dialects import DIALECTS, dialect_named
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.saving import serialize
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.notation import NotationError, format_node

ODD = [
    '""',
    "None",
    "[]",
    "[[]]",
    "-1",
    "0",
    "99999999999",
    "True",
    "y[7]",
    "float32[...]",
    "flip(y)",
    "Neg()",
]
ODD += ["outputs", "captured", "name", "Argument", "Result", "Input", "Loop", "_Arg", "While", 'op("Split")']
ODD += ['node("gone")', "unknown", "output_dtypes", "omitted_inputs", "_output_shapes", 'op("Constant")']


@pytest.mark.parametrize("name", DIALECTS)
def test_no_text_ends_in_a_traceback(name):
    dialect, draws = dialect_named(name), random.Random(0)
    parts = re.split(r'("\w*"|[\w.]+)', re.sub("#.*", "", dialect.opset().notation.cheat_sheet))
    opened = 0
    for _ in range(400):
        mutant = list(parts)
        for _ in range(draws.choice([1, 1, 2])):
            mutant[draws.randrange(1, len(parts), 2)] = draws.choice(parts[1::2] + ODD)
        try:
            model = parse("".join(mutant))
        except NotationError:
            continue
        opened += 1
        assert Inspection(model).diagnostics is not None
        assert all(format_node(node, model.opset) for node in model.main)
        for ending in (".fl", *list(model.dialect.writers)[:1]):
            with contextlib.suppress(FoldlensError):
                serialize(model, f"graph{ending}")
    assert opened > 20
