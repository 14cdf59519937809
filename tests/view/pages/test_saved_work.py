"""What the browser's storage gives back."""

import pytest

from graphviz_core.dialects import dialect_named
from graphviz_core.lessons.course import SHIPPED
from graphviz_core.lessons.reading import read_lesson
from graphviz_core.view.pages import saved_work
from graphviz_core.view.pages.lesson_progress import LessonProgress
from graphviz_core.view.pages.playground import Playground
from tests.lessons.folders import GRAPH, write_lesson


def restored(entries):
    playground = Playground(dialect_named())
    saved_work.restore_playground(playground, entries)
    return playground


def test_progress_comes_back_but_not_for_another_graph(tmp_path):
    write_lesson(tmp_path)
    progress = LessonProgress(read_lesson(tmp_path / "tiles.md"))
    progress.settle(progress.prediction(1), found=False)
    progress.edit(progress.lesson.challenge.solution)
    progress.edit("y = ")
    entries = saved_work.save_progress(progress, {})

    again = saved_work.restore_progress(read_lesson(tmp_path / "tiles.md"), entries)
    assert (list(again.settled.values()), again.is_finished, again.text) == ([False], True, "y = ")
    write_lesson(tmp_path, graph=f"{GRAPH}\nextra = Neg(x)\n")
    assert not saved_work.restore_progress(read_lesson(tmp_path / "tiles.md"), entries).is_begun


def test_a_typed_graph_and_what_it_replaced_come_back():
    playground = Playground(dialect_named())
    playground.edit("mine = float32[1]", "grappler")
    playground.start(lambda: "offered = float32[1]")
    again = restored(saved_work.save_playground(playground))
    assert again.text == "offered = float32[1]"
    again.undo()
    assert (again.text, again.profile, again.replaced) == ("mine = float32[1]", "grappler", [])


@pytest.mark.parametrize(
    "damaged", ["", "{", "[]", "7", '{"answers": 1, "solved": true}', "[" * 100_000], ids=range(6)
)
def test_a_damaged_entry_is_ignored(damaged):
    lesson = read_lesson(SHIPPED / "05-size-one-axes.md")
    names = [
        name for name in saved_work.save_progress(LessonProgress(lesson, 1), {}) if not name.endswith("text")
    ]
    assert not saved_work.restore_progress(lesson, dict.fromkeys(names, damaged)).is_begun
    assert restored({saved_work.PLAYGROUND: damaged}).mistake is None
