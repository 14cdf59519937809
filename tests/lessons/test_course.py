"""Loading a teacher's folder, and the command that checks it."""

import json

import pytest

from graphviz_core.cli import main
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.course import SHIPPED, lesson_files, load_course
from graphviz_core.lessons.experiments import TRACE
from graphviz_core.lessons.reading import BrokenLesson, read_lesson
from tests.lessons.folders import GRAPH, TEXT, write_lesson

SHIPPED_NAMES = [path.stem for path in lesson_files(SHIPPED)]


def test_the_parts_of_a_lesson(tmp_path):
    windows_text = "\ufeff" + TEXT.replace("\n", "\r\n")
    lesson = read_lesson(write_lesson(tmp_path, text=windows_text) / "tiles.md")
    (prediction,) = lesson.predictions
    assert (lesson.title, lesson.introduction) == ("Tiles", "<p>Read <em>this</em>.</p>\n")
    assert (prediction.question, prediction.explanation) == (
        "<p>Which shape?</p>\n",
        "<p>Twice as wide.</p>\n",
    )
    assert lesson.challenge.solution == "x = float32[2, 3]\ny = Tile(x, [1, 1])\n"


def test_a_lesson_can_neither_run_nor_load_anything(tmp_path):
    text = TEXT.replace("*this*", "<script>go()</script> ![a](picture.png) [b](javascript:go())")
    html = read_lesson(write_lesson(tmp_path, text=text) / "tiles.md").introduction
    assert "&lt;script&gt;" in html
    assert not any(part in html for part in ("<script", "<img", 'href="javascript'))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("# Tiles\n", "", "it must start with a title"),
        (TEXT, "", "it must start with a title"),
        ("## Predict", "## Guess", "line 5: a section is one of"),
        ("```answer", "```", "line 5: this section needs exactly one ```answer block"),
        ("the shape of y", "shape of y", "line 9: 'shape of y is [2, 6]' is not a claim"),
        ("the shape of y", "the shape of z", "line 5: There is no node named 'z'"),
        ("[2, 6]", "[2, 3]", "line 5: its answer is wrong"),
        ("the shape of y is [2, 6]", "unit-tile fires at y", "nothing to answer"),
        ("the shape of y is [2, 6]", "folding rewrites y", "end the claim with the choices"),
        ("the shape of y is [2, 6]", "the first rewrite is at y out of x", "not one of the choices"),
        ("## Challenge", "## Hint", "exactly one '## Challenge'"),
        ("unit-tile fires at y\n", "", "a challenge needs a goal"),
        ("unit-tile fires at y", "only y may change", "the starting graph already meets every goal"),
        ("+ y = Tile(x, [1, 1])", "+ y = Tile(x, [2, 1])", "Not met: every multiple is 1"),
        ("+ y = Tile", "+ y = Tiel", "line 23: in the edited graph, line 2, column 5"),
        ("- y = Tile(x, [1, 2])", "- y = Tile(x)", "a line of the graph"),
        ("Read", "x" * 100_000, "at most 100,000 bytes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_in_the_text_is_named(old, new, fault, tmp_path):
    with pytest.raises(BrokenLesson, match=r"^tiles\.md: ") as error:
        read_lesson(write_lesson(tmp_path, text=TEXT.replace(old, new)) / "tiles.md")
    assert fault in str(error.value)


@pytest.mark.parametrize(
    ("graph", "fault"),
    [
        (None, "there is no such file"),
        (b"\xff\xfe", "UTF-8"),
        (GRAPH.replace("Tile", "Tiel"), "line 2, column 5"),
    ],
)
def test_a_fault_in_the_graph_is_named(graph, fault, tmp_path):
    with pytest.raises(BrokenLesson, match=rf"^tiles\.fl: .*{fault}"):
        read_lesson(write_lesson(tmp_path, graph=graph) / "tiles.md")


def test_a_folder_adds_to_the_shipped_lessons_or_replaces_them(tmp_path):
    write_lesson(tmp_path, "00-tiles")
    write_lesson(tmp_path, SHIPPED_NAMES[1])
    write_lesson(tmp_path, "README", "Notes for the class.", None)
    course = load_course(tmp_path)
    assert (list(course.lessons), course.faults) == ([*SHIPPED_NAMES, "00-tiles"], [])
    assert course.find("2").title == "Tiles"


def test_a_broken_lesson_is_named_and_the_others_still_load(tmp_path, capsys):
    write_lesson(tmp_path, "broken", "No title")
    write_lesson(tmp_path, "whole")
    assert main(["lessons", "--lessons", str(tmp_path), "--json"]) == 1
    printed = capsys.readouterr()
    assert [lesson["name"] for lesson in json.loads(printed.out)["lessons"]] == [*SHIPPED_NAMES, "whole"]
    assert "broken.md: it must start with a title" in printed.err


@pytest.mark.parametrize(
    ("argv", "refusal"),
    [
        (["lessons", "--lessons", "missing"], "'missing' is not a folder with lessons"),
        (["view", "--no-browser", "--lessons", "missing"], "'missing' is not a folder with lessons"),
        (["lessons", "08-float"], "Did you mean '08-floats'"),
        (["lessons", "-o", "out.html"], "A handout needs a lesson"),
        (["lessons", "1", "-o", "out.pdf"], "an .html file"),
        (["lessons", "1", "-o", "missing/out.html"], "there is no folder"),
    ],
)
def test_refusals(argv, refusal, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(argv) == 2
    assert refusal in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


TRACED = TEXT.replace("the shape of y is [2, 6]", "in the trace, the op of y ends as Pad out of Pad") + (
    "\n## Trace\n\nOur compiler\n\n### Widen\n\nPads and\nhopes.\n\n"
    "```diff\n- y = Tile(x, [1, 2])\n+ y = Pad(x, [[0, 0], [0, 3]])\n```\n"
)


def test_a_lesson_may_carry_a_trace(tmp_path):
    trace = read_lesson(write_lesson(tmp_path, text=TRACED) / "tiles.md").experiment(TRACE).history
    assert trace.recording.optimizer == "Our compiler"
    assert [(each.name, each.purpose) for each in trace.passes] == [("Widen", "Pads and hopes.")]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Our compiler", "", "line 30: name the optimizer"),
        ("### Widen", "", "line 30: name the optimizer"),
        ("+ y = Pad", "+ y = Padd", "line 39: line 2, column 5"),
        ("+ y = Pad(x, [[0, 0], [0, 3]])", "+ y = Tile(x, [2, 2])", "its answer is wrong"),
        ("unit-tile fires at y", "in the trace, y is removed", "cannot be a goal"),
    ],
)
def test_a_fault_in_a_trace_is_named(old, new, fault, tmp_path):
    with pytest.raises(BrokenLesson, match=fault):
        read_lesson(write_lesson(tmp_path, text=TRACED.replace(old, new)) / "tiles.md")


def test_a_lesson_may_be_about_onnx_and_its_challenge_stays_so(tmp_path):
    write_lesson(tmp_path, graph=f'dialect("onnx")\n{GRAPH}')
    lesson = read_lesson(tmp_path / "tiles.md")
    assert lesson.model.dialect.name == "onnx"
    with pytest.raises(FoldlensError, match="has to stay ONNX"):
        lesson.check_graph(GRAPH)
