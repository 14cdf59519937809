"""All the lessons on offer: those that ship with foldlens, and then a teacher's own."""

from pathlib import Path
from typing import NamedTuple

from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.lessons.lesson import Lesson
from graphviz_core.lessons.reading import BrokenLesson, read_lesson

SHIPPED = Path(__file__).with_name("data")


class Course(NamedTuple):
    lessons: dict[str, Lesson]  # by name, in order
    faults: list[str]  # one line for each file that could not be used

    def number_of(self, lesson: Lesson) -> int:
        return list(self.lessons).index(lesson.name) + 1

    def find(self, name_or_number: str) -> Lesson:
        for lesson in self.lessons.values():
            if name_or_number in (lesson.name, str(self.number_of(lesson))):
                return lesson
        raise no_such("lesson", name_or_number, self.lessons)


def load_course(folder: Path | None = None, *, trust_shipped: bool = False) -> Course:
    """A lesson in `folder` with the name of a shipped one takes its place.

    Running the shipped ones takes longer than drawing a page, and their tests have done it.
    """
    files = lesson_files(SHIPPED) + (lesson_files(folder) if folder else [])
    course = Course({}, [])
    for name, path in {path.stem: path for path in files}.items():
        try:
            course.lessons[name] = read_lesson(path, check=not (trust_shipped and path.parent == SHIPPED))
        except BrokenLesson as fault:
            course.faults.append(str(fault))
    return course


def lesson_files(folder: Path) -> list[Path]:
    """In the order of their names. A README is not a lesson."""
    files = sorted(path for path in folder.glob("[!.]*.md") if path.stem.upper() != "README")
    if not files:
        raise FoldlensError(f"{str(folder)!r} is not a folder with lessons: it holds no .md file.")
    return files
