"""The Learn page. A lesson is read, its questions are answered one by one, and a challenge ends it."""

from collections.abc import Mapping
from functools import partial
from typing import Literal

import streamlit as st

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import plural
from graphviz_core.lessons.course import Course, load_course
from graphviz_core.ui import storage, workbench
from graphviz_core.ui.browser_tab import LAUNCH, BrowserTab
from graphviz_core.ui.canvas import canvas
from graphviz_core.ui.screens.exercises import show_challenge, show_question
from graphviz_core.view.exports.handout import handout
from graphviz_core.view.pages import saved_work
from graphviz_core.view.pages.lesson_progress import LessonProgress


def show(tab: BrowserTab) -> None:
    column, beside = workbench.split_window()
    if (entries := storage.stored(tab)) is None:
        return
    with column:
        course = _course(tab)
        progress = _choose_lesson(tab, course, entries)
        lesson, stage = progress.lesson, _choose_stage(tab, progress)
        with st.container(key=f"stage-{course.number_of(lesson)}-{stage}"):
            if prediction := progress.prediction(stage):
                show_question(progress, prediction)
                workbench.listing(lesson.graph)
            elif stage:
                show_challenge(progress)
            else:
                _introduction(progress, course.number_of(lesson))
        _footer(tab, progress, stage, course)
    picture = progress.picture(stage)
    with beside:
        canvas(picture.viewer, "learn", height="stretch", start=picture.place, panel=picture.has_panel)
    storage.store(saved_work.save_progress(progress, entries), saved_work.text_entry(lesson), progress.starts)


def _course(tab: BrowserTab) -> Course:
    """Each tab reads the files anew, so a teacher who edits one has only to reload the page."""
    if "course" not in st.session_state:
        try:
            st.session_state.course = load_course(LAUNCH.lessons, trust_shipped=True)
        except FoldlensError as error:  # the folder has been emptied since the app started
            st.session_state.course, tab.error = load_course(trust_shipped=True), str(error)
    course: Course = st.session_state.course
    if course.faults:
        faults = "".join(map(workbench.paragraph, course.faults))
        with st.expander(
            f"{plural(len(course.faults), 'lesson')} could not be loaded", icon=":material/warning:"
        ):
            workbench.prose(faults)
    return course


def _choose_lesson(tab: BrowserTab, course: Course, entries: Mapping[str, str]) -> LessonProgress:
    if "progress" not in st.session_state:
        st.session_state.progress = {
            name: saved_work.restore_progress(lesson, entries) for name, lesson in course.lessons.items()
        }
    progress: dict[str, LessonProgress] = st.session_state.progress
    wanted = [tab.state.choice("lesson"), entries.get(saved_work.LAST_LESSON), *course.lessons]
    name = next(name for name in wanted if name in course.lessons)
    tab.choose(lesson=name)
    labels = {
        each.name: "✓ " * progress[each.name].is_finished + f"{course.number_of(each)}. {each.title}"
        for each in course.lessons.values()
    }
    with st.container(key="lesson-list", horizontal=True, wrap=False, vertical_alignment="center"):
        _lesson_box(tab, labels, name, sum(each.is_finished for each in progress.values()))
        page = partial(handout, course.lessons[name])
        st.download_button("Handout", page, f"{name}.html", on_click="ignore", icon=":material/download:")
    return progress[name]


def _lesson_box(tab: BrowserTab, labels: Mapping[str, str], name: str, finished: int) -> None:
    """When runs come in quick succession, a box may report a value that nobody chose just now.

    So each lesson has a box of its own, which starts at that lesson and counts only for the others.
    """
    index = list(labels).index(name)
    key = f"lesson-{finished}-{index}"  # a box would also keep its label from before the tick

    def choose() -> None:
        if (chosen := st.session_state.get(key, name)) != name:
            _open_lesson(tab, chosen)

    st.selectbox(
        "Lesson", labels, index, labels.__getitem__, key=key, on_change=choose, label_visibility="collapsed"
    )


def _open_lesson(tab: BrowserTab, name: str) -> None:
    tab.go("learn", lesson=name, stage=None)


def _open_stage(tab: BrowserTab, stage: int) -> None:
    """It is no step in the browser's history, so Back leads to the lesson before."""
    tab.choose(stage=str(stage) if stage else None)


def _choose_stage(tab: BrowserTab, progress: LessonProgress) -> int:
    stages = range(progress.last_stage + 1)
    chosen = next((stage for stage in stages if str(stage) == tab.state.choice("stage")), 0)
    predictions = progress.lesson.predictions
    word = "Question " if len(predictions) < 3 else "Q"
    labels = [
        ("Read", False),
        *((f"{word}{number}", progress.settled.get(asked)) for number, asked in enumerate(predictions, 1)),
        ("Challenge", progress.was_solved),
    ]
    with st.container(key="stages", horizontal=True):
        for stage, (label, is_right) in enumerate(labels):
            st.button(
                f"{label} :green[✓]" if is_right else label,
                key=f"to-stage-{stage}",
                type="secondary" if stage == chosen else "tertiary",
                width="stretch",
                on_click=_open_stage,
                args=(tab, stage),
            )
    return chosen


def _introduction(progress: LessonProgress, number: int) -> None:
    workbench.heading(progress.lesson.title, f"Lesson {number}")
    workbench.prose(progress.lesson.introduction)
    workbench.listing(progress.lesson.graph)


def _footer(tab: BrowserTab, progress: LessonProgress, stage: int, course: Course) -> None:
    lesson = progress.lesson
    following = list(course.lessons)[course.number_of(lesson) :][:1]
    kind: Literal["primary", "secondary"] = "primary" if progress.is_done(stage) else "secondary"
    with st.container(key="footer", horizontal=True, vertical_alignment="center"):
        if stage:
            st.button("Back", type="tertiary", on_click=_open_stage, args=(tab, stage - 1))
        elif progress.is_begun:
            afresh = {lesson.name: LessonProgress(lesson, progress.starts + 1)}
            st.button(
                "Clear my answers", type="tertiary", on_click=st.session_state.progress.update, args=(afresh,)
            )
        st.space("stretch")
        if stage < progress.last_stage:
            st.button("Next", type=kind, on_click=_open_stage, args=(tab, stage + 1))
        elif following:
            st.button("Next lesson", type=kind, on_click=_open_lesson, args=(tab, following[0]))
