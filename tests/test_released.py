"""What the first release wrote or accepted still opens whole."""

from graphviz_core.dialects.loading import load
from graphviz_core.lessons.reading import read_lesson
from graphviz_core.notation import unparse
from graphviz_core.view.pages.graph_links import unpack

LINK = "eNpLLzq87fD8VAVbhbSc_MQSY6Nov_y8VB0Fo1gFBWWFR3Mmc1UC5XxLczTSISp1FAz0DDQBSdET3g"
SAVED = """\
x = float32[None, 4]
block.s.split_dim = Const(1)
block.s = Split(block.s.split_dim, x, num_split=2, device="/cpu:0")
m = op("multiply")(block.s, block.s[1], k=[1, 2])
if_.cond = Const(True, name="if/cond")
if_ = If(if_.cond, [x], Tout=["float32"], else_branch="b", then_branch="a", after=[m], name="if")
"""
LESSON = """\
# Bounds

## Predict

```answer
under grappler, y costs over 1,000 operations
```

## Challenge

```goals
the shape of y is (batch × 4 // 2, 30)
```

## Solution

```diff
- y = MatMul(x, float32[20, 30])
+ y = MatMul(ConcatV2([x, x], 0), float32[20, 30])
```
"""


def test_a_link():
    assert unpack(LINK) == "größe = float32[None, 2]  # ✓\ny = Mul(größe, 0.0)"


def test_a_saved_graph():
    assert unparse(load(SAVED.encode())) == SAVED


def test_a_name_that_other_libraries_have_is_still_a_custom_op():
    assert load(b"x = float32[2]; y = multiply(x, x)").main["y"].op == "multiply"


def test_a_lesson_whose_answer_is_a_bound(tmp_path):
    (tmp_path / "bounds.md").write_text(LESSON, "utf-8")
    (tmp_path / "bounds.fl").write_text("x = float32[None, 20]\ny = MatMul(x, float32[20, 30])\n", "utf-8")
    lesson = read_lesson(tmp_path / "bounds.md")
    assert lesson.check_answer(lesson.predictions[0], "over 1,000") == []
