"""Lesson progress and the playground's text as entries for the browser's storage, and back.

A text is an entry of its own, since the browser writes it on every key press. What comes back may be
from another version or damaged, and whatever does not fit is ignored.
"""

import json
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias

from graphviz_core.lessons.lesson import Lesson
from graphviz_core.view.pages.graph_links import pack
from graphviz_core.view.pages.lesson_progress import LessonProgress
from graphviz_core.view.pages.playground import Playground, Typed

Entries: TypeAlias = Mapping[str, str]

PLAYGROUND, PLAYGROUND_TEXT, LAST_LESSON = "playground", "playground/text", "lesson"


def text_entry(lesson: Lesson) -> str:
    return f"{_progress_entry(lesson)}/text"


def save_progress(progress: LessonProgress, earlier: Entries) -> Entries:
    """A lesson that was only looked at gets no entry, which would replace that of another tab."""
    lesson = progress.lesson
    if not (progress.is_begun or progress.starts or _progress_entry(lesson) in earlier):
        return {LAST_LESSON: lesson.name}
    answers = {prediction.claim.text: found for prediction, found in progress.settled.items()}
    record = json.dumps({"answers": answers, "solved": progress.was_solved})
    return {LAST_LESSON: lesson.name, _progress_entry(lesson): record, text_entry(lesson): progress.text}


def restore_progress(lesson: Lesson, entries: Entries) -> LessonProgress:
    progress = LessonProgress(lesson)
    progress.text = entries.get(text_entry(lesson), lesson.graph)
    match _decoded(entries.get(_progress_entry(lesson))):
        case {"answers": dict(answers), "solved": bool(solved)}:
            asked = [each for each in lesson.predictions if each.claim.text in answers]
            progress.settled = {each: answers[each.claim.text] is True for each in asked}
            progress.was_solved = solved
    return progress


def save_playground(playground: Playground) -> Entries:
    record = {
        "profile": playground.profile,
        "link": pack(playground.text) or "",
        "is_typed": playground.text != playground.offered,
        "replaced": playground.replaced,
    }
    return {PLAYGROUND: json.dumps(record), PLAYGROUND_TEXT: playground.text}


def restore_playground(playground: Playground, entries: Entries) -> str:
    """Returns the link that the address held when the entries were saved."""
    match _decoded(entries.get(PLAYGROUND)), entries.get(PLAYGROUND_TEXT):
        case {"profile": str(profile), "link": str(link), "is_typed": typed, "replaced": list(old)}, str(
            text
        ):
            playground.replaced = [Typed(*pair) for pair in old if _is_pair_of_texts(pair)]
            if not typed and pack(text) == link:
                playground.offered = text
            playground.show(Typed(text, profile))
            return link
    return ""


def _progress_entry(lesson: Lesson) -> str:
    """Work on a lesson does not carry over to another graph under its name."""
    return f"lesson/{lesson.name}/{zlib.crc32(lesson.graph.encode()):x}"


def _is_pair_of_texts(value: object) -> bool:
    return isinstance(value, list) and list(map(type, value)) == [str, str]


def _decoded(entry: str | None) -> Any:
    try:
        return json.loads(entry or "null")
    except (ValueError, RecursionError):
        return None
