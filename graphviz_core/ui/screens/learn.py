"""The Learn page. A lesson is read, its questions are answered one by one, and a challenge ends it."""

from functools import partial
from typing import Literal

import streamlit as st

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import plural
from graphviz_core.lessons.answers import NOTHING
from graphviz_core.lessons.claims import Claim
from graphviz_core.lessons.course import Course, load_course
from graphviz_core.lessons.experiments import Objection
from graphviz_core.lessons.lesson import Lesson, Prediction
from graphviz_core.ui import workbench
from graphviz_core.ui.browser_tab import LAUNCH, BrowserTab
from graphviz_core.ui.canvas import canvas
from graphviz_core.ui.widgets import plain
from graphviz_core.view.exports.handout import handout
from graphviz_core.view.pages.lesson_progress import LessonProgress
from graphviz_core.view.place import Place

EXAMPLES = {"shape": "A shape, such as [2, 5]", "count": "A number, or a product", "value": "A number"}


def show(tab: BrowserTab) -> None:
    column, beside = workbench.split_window()
    with column:
        course = _course(tab)
        study = _choose_lesson(course)
        _stages(study)
        with st.container(key=f"stage-{course.number_of(study.lesson)}-{study.stage}"):
            if study.prediction:
                _question(study, study.prediction)
                workbench.listing(study.lesson.graph)
            elif study.stage:
                _challenge(study)
            else:
                workbench.heading(study.lesson.title, f"Lesson {course.number_of(study.lesson)}")
                workbench.prose(study.lesson.introduction)
                workbench.listing(study.lesson.graph)
        _turning(study, course)
    picture = study.picture
    with beside:
        canvas(
            picture.viewer,
            "learn",
            height="stretch",
            start=Place("rewrites" if picture.step else "graph", picture.step, picture.node),
            panel=bool(picture.step or picture.node),
        )


def _course(tab: BrowserTab) -> Course:
    """Each tab reads the files anew, so a teacher who edits one has only to reload the page."""
    if "course" not in st.session_state:
        try:
            st.session_state.course = load_course(LAUNCH.lessons)
        except FoldlensError as error:  # the folder has been emptied since the app started
            st.session_state.course, tab.error = load_course(), str(error)
    course: Course = st.session_state.course
    if course.faults:
        faults = "".join(map(workbench.paragraph, course.faults))
        with st.expander(
            f"{plural(len(course.faults), 'lesson')} could not be loaded", icon=":material/warning:"
        ):
            workbench.prose(faults)
    return course


def _choose_lesson(course: Course) -> LessonProgress:
    name = workbench.keep_choice("lesson", course.lessons, next(iter(course.lessons)))
    lesson = course.lessons[name]
    labels = {each.name: f"{course.number_of(each)}. {each.title}" for each in course.lessons.values()}
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.selectbox(
            "Lesson", labels, format_func=labels.__getitem__, key="lesson", label_visibility="collapsed"
        )
        st.download_button(
            "Handout", partial(handout, lesson), f"{name}.html", on_click="ignore", icon=":material/download:"
        )
    studies: dict[Lesson, LessonProgress] = st.session_state.setdefault("studies", {})
    return studies.get(lesson) or studies.setdefault(lesson, LessonProgress(lesson))


def _stages(study: LessonProgress) -> None:
    predictions = study.lesson.predictions
    word = "Question " if len(predictions) < 3 else "Q"
    stages = [
        ("Read", False),
        *((f"{word}{number}", study.settled.get(asked)) for number, asked in enumerate(predictions, 1)),
        ("Challenge", study.is_solved),
    ]
    with st.container(key="stages", horizontal=True):
        for stage, (label, is_done) in enumerate(stages):
            st.button(
                f"{label} :green[✓]" if is_done else label,
                key=f"to-stage-{stage}",
                type="secondary" if stage == study.stage else "tertiary",
                width="stretch",
                on_click=study.go_to,
                args=(stage,),
            )


def _question(study: LessonProgress, prediction: Prediction) -> None:
    workbench.prose(prediction.question)
    if prediction in study.settled:
        answer = prediction.claim.answer
        if study.settled[prediction]:
            workbench.verdict("good", f"Right: {answer}", prediction.explanation)
        else:
            workbench.verdict("unsure", f"The answer is: {answer}", prediction.explanation)
        return
    with st.form(f"answer-{id(prediction)}", border=False):
        answer = _answer_field(prediction.claim, str(id(prediction)))
        with st.container(horizontal=True, vertical_alignment="center"):
            is_submitted = st.form_submit_button("Check", type="primary")
            st.form_submit_button("Show the answer", type="tertiary", on_click=study.give_up)
    if is_submitted:
        _check_answer(study, answer)


def _answer_field(claim: Claim, key: str) -> str:
    if claim.form.reply == "one":
        with st.container(key="choices"):
            picked = st.radio(
                "Your answer", claim.choices, None, plain, key=key, label_visibility="collapsed"
            )
        return picked or ""
    if claim.form.reply == "some":
        with st.container(key="choices", horizontal=True):
            ticked = [name for name in claim.choices if st.checkbox(plain(name), key=f"{key}-{name}")]
        return ", ".join(ticked) or NOTHING
    with st.container(key="typed"):
        example = EXAMPLES[claim.form.reply or "value"]
        return st.text_input("Your answer", key=key, placeholder=example, label_visibility="collapsed")


def _check_answer(study: LessonProgress, answer: str) -> None:
    try:
        objections = study.answer(answer)
    except FoldlensError as error:
        workbench.verdict("unsure", str(error))
        return
    if not objections:
        st.rerun()
    # One at a time, so that the student is left something to work out. A failed condition teaches most.
    first = min(objections, key=lambda objection: all(found.holds for found in objection.conditions))
    title = "Not quite." if len(objections) == 1 else f"Not quite: this is one of {len(objections)} mistakes."
    workbench.verdict("bad", title, _evidence([first]))


def _challenge(study: LessonProgress) -> None:
    challenge = study.lesson.challenge
    workbench.prose(challenge.task)
    workbench.editor(f"challenge-{id(study)}-{study.starts}", study.text, study.edit)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Check", type="primary", on_click=study.check)
        st.button("Start again", type="tertiary", on_click=study.start_again)
        st.space("stretch")
        if challenge.hint:
            with st.popover("Hint", type="tertiary"), st.container(width=340):
                workbench.prose(challenge.hint)
        with st.popover("Solution", type="tertiary"):
            workbench.listing(challenge.edit, "diff")
    if study.mistake:
        workbench.show_mistake(study.mistake, study.text)
    elif study.is_solved:
        workbench.verdict("good", "Solved", challenge.conclusion)
    elif study.outcomes:
        objections = [objection for outcome in study.outcomes for objection in outcome.objections]
        workbench.verdict("bad", "Not yet", _evidence(objections))


def _evidence(objections: list[Objection]) -> str:
    return "".join(workbench.paragraph(found.text) + workbench.checklist(found.crux) for found in objections)


def _turning(study: LessonProgress, course: Course) -> None:
    following = list(course.lessons)[course.number_of(study.lesson) :][:1]
    is_done = study.prediction in study.settled if study.prediction else study.is_solved or not study.stage
    kind: Literal["primary", "secondary"] = "primary" if is_done else "secondary"
    with st.container(key="turning", horizontal=True, vertical_alignment="center"):
        if study.stage:
            st.button("Back", type="tertiary", on_click=study.go_to, args=(study.stage - 1,))
        st.space("stretch")
        if study.stage < study.last_stage:
            st.button("Next", type=kind, on_click=study.go_to, args=(study.stage + 1,))
        elif following:
            st.button(
                "Next lesson", type=kind, on_click=st.session_state.update, args=({"lesson": following[0]},)
            )
