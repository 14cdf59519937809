"""The generated pages of docs/ say what the code declares today."""

import pytest

from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.dialects.loading import load
from graphviz_core.ir.dtypes import FLOAT32
from graphviz_core.ir.tensors import Tensor
from graphviz_core.lessons.course import SHIPPED
from scripts.generate_docs import DOCS, PAGES


@pytest.mark.parametrize("page", PAGES)
def test_page_is_current(page):
    is_current = (DOCS / page).read_text(encoding="utf-8") == PAGES[page]()
    assert is_current, "Run `python scripts/generate_docs.py`"


def test_the_ops_of_a_loop_that_runs_are_not_listed_as_having_no_kernel():
    model = load(SHIPPED / "11-loops.fl")
    assert run(model, {"side": Tensor.of(3.0, FLOAT32)}, ["y"]).values[model.main["y"].output()].array == 16
    rows = [line.split(" | ") for line in (DOCS / "ops.md").read_text(encoding="utf-8").splitlines()]
    lacking = " ".join(row[3] for row in rows if len(row) == 4 and row[1] == "no")
    assert "`Svd`" in lacking
    assert [node.op for node in model.main if f"`{node.op}`" in lacking] == []
