"""A student's way through a lesson, what its pictures give away, and its handout."""

import json

import pytest

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.course import SHIPPED
from graphviz_core.lessons.reading import read_lesson
from graphviz_core.view.exports.handout import handout
from graphviz_core.view.pages.lesson_progress import LessonProgress
from tests.lessons.folders import GRAPH, TEXT, write_lesson


def progress_of(name, stage):
    progress = LessonProgress(read_lesson(SHIPPED / f"{name}.md"))
    progress.go_to(stage)
    return progress


def on_screen(progress):
    viewer = progress.picture.viewer
    panels = [viewer.answer({"kind": "node", "name": name}) for name in progress.lesson.model.main.nodes]
    return json.dumps([viewer.answer({"kind": "graph"}), panels], ensure_ascii=False)


def test_a_shape_and_then_a_cost_are_hidden_until_each_is_predicted():
    progress = progress_of("07-convolution-costs", 1)
    assert "6,6,4" not in on_screen(progress) and "6×6×4" not in on_screen(progress)
    assert progress.answer("[batch, 8, 8, 4]")
    assert "6,6,4" not in on_screen(progress)
    assert not progress.answer("[batch, 6, 6, 4]")
    assert "6,6,4" in on_screen(progress) and "7776" not in on_screen(progress)
    progress.go_to(2)
    progress.give_up()
    assert "7776" in on_screen(progress)
    assert "7776" not in json.dumps(progress.picture.viewer.answer({"kind": "node", "name": "to_image"}))
    assert list(progress.settled.values()) == [True, False]


def test_the_steps_are_offered_only_after_the_prediction():
    progress = progress_of("02-folding-feeds-folding", 2)
    assert not progress.picture.viewer.has_steps
    with pytest.raises(FoldlensError, match="Give an answer"):
        progress.answer(" ")
    progress.answer("3.0")
    assert progress.picture.viewer.history.step(progress.picture.step).node == "scale"


def test_a_mistake_in_the_challenge_keeps_the_last_good_drawing():
    progress = progress_of("05-size-one-axes", 3)
    progress.edit(progress.lesson.challenge.solution)
    solved = progress.picture
    assert progress.is_solved and solved.viewer.history.step(solved.step).node == "swap"
    progress.edit("x = float32[1]\ny = Rleu(x)")
    assert (progress.mistake.line, progress.mistake.column) == (2, 5)
    assert progress.picture is solved and not progress.is_solved
    progress.start_again()
    assert (progress.text, progress.mistake) == (progress.lesson.graph, None)


def test_a_handout_has_a_stepper_for_each_profile_that_is_asked_about():
    assert handout(read_lesson(SHIPPED / "08-floats.md")).count("<iframe") == 3


def test_a_teachers_words_stay_text_in_a_handout(tmp_path):
    write_lesson(tmp_path, text=TEXT.replace("# Tiles", "# <u>Tiles"), graph=f"# </pre><u>\n{GRAPH}")
    page = handout(read_lesson(tmp_path / "tiles.md"))
    assert "<h1>&lt;u&gt;Tiles</h1>" in page and "<u>" not in page
