"""A lesson's questions and its challenge, on the Learn page."""

import streamlit as st

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.answers import NOTHING
from graphviz_core.lessons.claims import Claim
from graphviz_core.lessons.experiments import Objection
from graphviz_core.lessons.lesson import Prediction
from graphviz_core.ui import workbench
from graphviz_core.ui.editor import editor, show_mistake
from graphviz_core.ui.widgets import plain
from graphviz_core.view.pages.lesson_progress import LessonProgress

MOST_CONDITIONS = 5  # a fusion that fires has met dozens, and the first say the most
EXAMPLES = {"shape": "A shape, such as [2, 5]", "count": "A number, or a product", "value": "A number"}


def show_question(progress: LessonProgress, prediction: Prediction) -> None:
    workbench.prose(prediction.question)
    if prediction in progress.settled:
        answer = prediction.claim.answer
        if progress.settled[prediction]:
            workbench.verdict("good", f"Right: {answer}", prediction.explanation)
        else:
            workbench.verdict("unsure", f"The answer is: {answer}", prediction.explanation)
        return
    with st.form(f"answer-{id(prediction)}", border=False):
        answer = _answer_field(prediction.claim, str(id(prediction)))
        with st.container(horizontal=True, vertical_alignment="center"):
            is_submitted = st.form_submit_button("Check", type="primary")
            st.form_submit_button(
                "Show the answer", type="tertiary", on_click=lambda: progress.settle(prediction, found=False)
            )
    if is_submitted:
        _check_answer(progress, prediction, answer)


def show_challenge(progress: LessonProgress) -> None:
    lesson, challenge = progress.lesson, progress.lesson.challenge
    if progress.text != lesson.graph and not progress.mistake:
        progress.check()  # the text may have come from the browser's storage
    workbench.prose(challenge.task)
    editor(f"challenge-{id(lesson)}-{progress.starts}", progress.text, progress.edit, progress.mistake)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.button("Check", type="primary", on_click=progress.check)
        if progress.replaced is None:
            st.button("Start again", type="tertiary", on_click=progress.start_again)
        else:
            st.button("Undo", type="tertiary", on_click=progress.undo)
        st.space("stretch")
        if challenge.hint:
            with st.popover("Hint", type="tertiary"), st.container(width=340):
                workbench.prose(challenge.hint)
        with st.popover("Solution", type="tertiary"):
            workbench.listing(challenge.edit, "diff")
    with st.container(key="outcome"):
        _show_outcome(progress)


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


def _check_answer(progress: LessonProgress, prediction: Prediction, answer: str) -> None:
    try:
        objections = progress.answer(prediction, answer)
    except FoldlensError as error:
        workbench.verdict("unsure", str(error))
        return
    if not objections:
        st.rerun()
    # One at a time, so that the student is left something to work out. A failed condition teaches most.
    first = min(objections, key=lambda objection: all(found.holds for found in objection.conditions))
    title = "Not quite." if len(objections) == 1 else f"Not quite: this is one of {len(objections)} mistakes."
    workbench.verdict("bad", title, _evidence([first]))


def _show_outcome(progress: LessonProgress) -> None:
    objections = [objection for outcome in progress.outcomes for objection in outcome.objections]
    if progress.mistake:
        show_mistake(progress.mistake, progress.text)
    elif progress.is_solved:
        workbench.verdict("good", "Solved", progress.lesson.challenge.conclusion)
    elif objections and progress.was_solved:
        workbench.verdict("unsure", "Solved earlier. With the graph as it is now:", _evidence(objections))
    elif objections:
        workbench.verdict("bad", "Not yet", _evidence(objections))


def _evidence(objections: list[Objection]) -> str:
    return "".join(
        workbench.paragraph(found.text) + workbench.checklist(found.crux[:MOST_CONDITIONS])
        for found in objections
    )
