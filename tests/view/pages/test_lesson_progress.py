"""A student's way through a lesson, what its pictures give away, and its handout."""

import json

import pytest

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.course import SHIPPED
from graphviz_core.lessons.reading import read_lesson
from graphviz_core.view.exports.handout import handout
from graphviz_core.view.pages.lesson_progress import LessonProgress
from tests.lessons.folders import GRAPH, TEXT, write_lesson


def progress_in(name):
    return LessonProgress(read_lesson(SHIPPED / f"{name}.md"))


def on_screen(progress, stage, nodes=None):
    viewer = progress.picture(stage).viewer
    panels = [
        viewer.answer({"kind": "node", "name": name}) for name in nodes or progress.lesson.model.main.nodes
    ]
    return json.dumps([viewer.answer({"kind": "graph"})] * (not nodes) + panels, ensure_ascii=False)


def test_a_shape_and_then_a_cost_are_hidden_until_each_is_predicted():
    progress = progress_in("07-convolution-costs")
    shape, cost, _ = progress.lesson.predictions
    assert progress.answer(shape, "[batch, 8, 8, 4]")
    assert "6,6,4" not in on_screen(progress, 1) and "6×6×4" not in on_screen(progress, 1)
    assert not progress.answer(shape, "[batch, 6, 6, 4]")
    assert "6,6,4" in on_screen(progress, 1) and "7776" not in on_screen(progress, 1)
    assert "hidden" in on_screen(progress, 1, ["conv"]) and "? FLOP" not in on_screen(progress, 1)
    assert "no way to count" not in on_screen(progress, 1)
    progress.settle(cost, found=False)
    assert "7776" in on_screen(progress, 2) and "7776" not in on_screen(progress, 2, ["to_image"])
    assert list(progress.settled.values()) == [True, False]


def test_a_size_in_bytes_is_hidden_too():
    assert "156 KiB" not in on_screen(progress_in("09-bigger-graphs"), 1)  # 160,000 bytes


def test_the_steps_are_offered_only_after_the_prediction():
    progress = progress_in("02-folding-feeds-folding")
    assert not progress.picture(2).viewer.has_steps
    with pytest.raises(FoldlensError, match="Give an answer"):
        progress.answer(progress.prediction(2), " ")
    progress.answer(progress.prediction(2), "3.0")
    picture = progress.picture(2)
    assert picture.viewer.history.step(picture.step).node == "scale"


def test_a_mistake_in_the_challenge_keeps_the_last_good_drawing_and_the_tick():
    progress = progress_in("05-size-one-axes")
    progress.edit(progress.lesson.challenge.solution)
    solved = progress.picture(3)
    assert progress.is_solved and solved.viewer.history.step(solved.step).node == "swap"
    progress.edit(typed := "x = float32[1]\ny = Rleu(x)")
    assert (progress.mistake.line, progress.mistake.column) == (2, 5)
    assert progress.picture(3) is solved and not progress.is_solved and progress.was_solved
    progress.start_again()
    assert (progress.text, progress.mistake) == (progress.lesson.graph, None)
    progress.undo()
    assert progress.text == typed


def test_a_whole_number_in_a_challenge_is_blamed_where_it_was_typed():
    progress = progress_in("10-branches")
    progress.edit(progress.text.replace("Const(0.0)", "Const(1)"))
    assert progress.text.splitlines()[progress.mistake.line - 1] == "rate = Const(1)"


def test_a_handout_has_a_stepper_for_each_profile_that_is_asked_about():
    assert handout(read_lesson(SHIPPED / "08-floats.md")).count("<iframe") == 3


def test_a_teachers_words_stay_text_in_a_handout(tmp_path):
    write_lesson(tmp_path, text=TEXT.replace("# Tiles", "# <u>Tiles"), graph=f"# </pre><u>\n{GRAPH}")
    page = handout(read_lesson(tmp_path / "tiles.md"))
    assert "<h1>&lt;u&gt;Tiles</h1>" in page and "<u>" not in page


def test_a_fused_node_is_not_shown_while_another_of_its_inputs_is_still_asked_for():
    progress = LessonProgress(read_lesson(SHIPPED / "13-batch-norm.md"))
    weight, bias = progress.lesson.predictions
    assert progress.answer(weight, "15") == []
    assert not progress.picture(1).viewer.has_steps
    assert progress.answer(bias, "-5/2") == []
    assert progress.picture(1).step == progress.picture(2).step == 1
