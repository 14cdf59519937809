"""Reading a lesson from its Markdown file and its graph, and making sure that what it says is true."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from graphviz_core.dialects.loading import parse
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.recordings import RealPass, Recording, Report, Snapshots
from graphviz_core.lessons.claims import read_claim
from graphviz_core.lessons.experiments import Objection
from graphviz_core.lessons.lesson import Challenge, Lesson, Prediction, is_solved
from graphviz_core.notation import NotationError

MAX_FILE_BYTES = 100_000
SECTIONS = ("Predict", "Challenge", "Hint", "Solution", "Trace")

# With no raw HTML and no images, a lesson can neither run a script nor load anything.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


class BrokenLesson(FoldlensError):
    """Its message starts with the name of the file."""


@dataclass
class _Section:
    heading: str
    line: int
    tokens: list[Token] = field(default_factory=list)


def read_lesson(path: Path, *, check: bool = True) -> Lesson:
    """`path` is the Markdown file. The graph is beside it, in a `.fl` file of the same name."""
    graph_path = path.with_suffix(".fl")
    with _blaming(graph_path.name):
        graph = _read_text(graph_path)
        if check:
            parse(graph)
    with _blaming(path.name):
        sections = _sections(_read_text(path))
        lesson = _lesson(path.stem, sections, graph)
        if check:
            _require_true(lesson, sections[1:])
    return lesson


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except FoldlensError as error:
        raise BrokenLesson(f"{place}: {error}") from error


def _read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise FoldlensError("there is no such file, and a lesson needs both a .md and a .fl file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FoldlensError(f"a lesson's file may have at most {MAX_FILE_BYTES:,} bytes")
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise FoldlensError(f"it cannot be read as UTF-8 text ({error})") from error


def _sections(markdown: str) -> list[_Section]:
    """The one under the title comes first."""
    tokens = MARKDOWN.parse(markdown)
    if not tokens or tokens[0].tag != "h1":
        raise FoldlensError("it must start with a title, as in '# What folding is'")
    sections = _split(tokens, "h2", first="h1")
    for section in sections[1:]:
        if section.heading not in SECTIONS:
            raise FoldlensError(f"line {section.line}: a section is one of {', '.join(SECTIONS)}")
    return sections


def _split(tokens: list[Token], tag: str, first: str | None = None) -> list[_Section]:
    """At each heading with this tag. What stands before the first is left out."""
    sections: list[_Section] = []
    for token in (rest := iter(tokens)):
        if token.type == "heading_open" and token.tag == (tag if sections else first or tag):
            heading, _closing = next(rest), next(rest)
            sections.append(_Section(heading.content, _line(token)))
        elif sections:
            sections[-1].tokens.append(token)
    return sections


def _lesson(name: str, sections: list[_Section], graph: str) -> Lesson:
    opening, *rest = sections
    predictions = [_prediction(section) for section in rest if section.heading == "Predict"]
    challenge, recording = _challenge(rest, graph), _recording(rest, graph)
    return Lesson(name, opening.heading, _html(opening.tokens), graph, predictions, challenge, recording)


def _require_true(lesson: Lesson, sections: list[_Section]) -> None:
    if lesson.recording:
        list(lesson.recording.snapshots(lambda remark: None))
    asking = [section for section in sections if section.heading == "Predict"]
    for section, prediction in zip(asking, lesson.predictions, strict=True):
        with _blaming(f"line {section.line}"):
            _require_none("its answer is wrong", lesson.check_answer(prediction, prediction.claim.answer))
    with _blaming(f"line {_only(sections, 'Solution').line}"):
        _require_solved(lesson)
    if is_solved(lesson.check_graph(lesson.graph)):
        raise FoldlensError("the starting graph already meets every goal of the challenge")


def _prediction(section: _Section) -> Prediction:
    question, block, explanation = _around_block(section, "answer")
    with _blaming(f"line {_line(block)}"):
        claim = read_claim(block.content)
        if claim.form.reply is None:
            raise FoldlensError("this claim can be a goal, but leaves a student nothing to answer")
        if claim.form.reply in ("one", "some") and not claim.choices:
            raise FoldlensError("end the claim with the choices, as in 'out of a, b, c'")
        if claim.form.reply == "one" and claim.answer not in claim.choices:
            raise FoldlensError(f"{claim.answer!r} is not one of the choices")
    return Prediction(question, claim, explanation)


def _challenge(sections: list[_Section], graph: str) -> Challenge:
    task, block, conclusion = _around_block(_only(sections, "Challenge"), "goals")
    with _blaming(f"line {_line(block)}"):
        goals = [read_claim(line) for line in block.content.splitlines() if line.strip()]
        if not goals:
            raise FoldlensError("a challenge needs a goal")
    hint = "".join(_html(section.tokens) for section in sections if section.heading == "Hint")
    _, edit, _ = _around_block(_only(sections, "Solution"), "diff")
    with _blaming(f"line {_line(edit)}"):
        return Challenge(task, goals, conclusion, hint, edit.content, _edited(graph, edit.content))


def _recording(sections: list[_Section], graph: str) -> Recording | None:
    """The optimizer's name, and under a heading for each pass, its purpose and what it did to the graph."""
    if not any(section.heading == "Trace" for section in sections):
        return None
    section = _only(sections, "Trace")
    passes = _split(section.tokens, "h3")
    optimizer = _first_paragraph(takewhile(lambda token: token.tag != "h3", section.tokens))
    if not (optimizer and passes):
        raise FoldlensError(f"line {section.line}: name the optimizer, and then each pass after '###'")

    def snapshots(report: Report) -> Snapshots:
        text = graph
        for each in passes:
            _, edit, _ = _around_block(each, "diff")
            with _blaming(f"line {_line(edit)}"):
                model = parse(text := _edited(text, edit.content))
            yield RealPass(each.heading, _first_paragraph(each.tokens)), model

    return Recording(optimizer, f"What {optimizer} did to this graph, as the lesson records it.", snapshots)


def _first_paragraph(tokens: Iterable[Token]) -> str:
    return next((" ".join(token.content.split()) for token in tokens if token.type == "inline"), "")


def _edited(graph: str, edit: str) -> str:
    """Each `-` line goes. A `+` line takes the place of the last one that went, or goes at the end."""
    lines = graph.splitlines()
    place = len(lines)
    for change in filter(str.strip, edit.splitlines()):
        sign, line = change[0], change[1:].removeprefix(" ")
        if sign == "+":
            lines.insert(place, line)
            place += 1
        elif sign == "-" and line in lines:
            place = lines.index(line)
            del lines[place]
        else:
            raise FoldlensError(f"{change!r} must be '+' and a new line, or '-' and a line of the graph")
    return "\n".join(lines) + "\n"


def _only(sections: list[_Section], heading: str) -> _Section:
    found = [section for section in sections if section.heading == heading]
    if len(found) != 1:
        raise FoldlensError(f"it needs exactly one '## {heading}' section")
    return found[0]


def _around_block(section: _Section, language: str) -> tuple[str, Token, str]:
    """The prose before the section's fenced block, that block, and the prose after it."""
    tokens = section.tokens
    places = [index for index, token in enumerate(tokens) if token.info == language and not token.level]
    if len(places) != 1:
        raise FoldlensError(f"line {section.line}: this section needs exactly one ```{language} block")
    return _html(tokens[: places[0]]), tokens[places[0]], _html(tokens[places[0] + 1 :])


def _require_solved(lesson: Lesson) -> None:
    try:
        outcomes = lesson.check_graph(lesson.challenge.solution)
    except NotationError as mistake:
        raise FoldlensError(f"in the edited graph, {mistake}") from mistake
    for goal, objections in outcomes:
        _require_none(f"the solution misses the goal {goal.text!r}", objections)


def _require_none(fault: str, objections: Sequence[Objection]) -> None:
    if objections:
        text, conditions = objections[0]
        failed = [f"Not met: {condition.text}." for condition in conditions if not condition.holds]
        raise FoldlensError(" ".join([f"{fault}.", text, *failed]))


def _html(tokens: list[Token]) -> str:
    return str(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))


def _line(token: Token) -> int:
    assert token.map
    return token.map[0] + 1
