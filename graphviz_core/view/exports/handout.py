"""A lesson as one HTML file that works offline, and prints as a worksheet."""

import base64

from graphviz_core.lessons.experiments import TRACE
from graphviz_core.lessons.lesson import Lesson
from graphviz_core.view.exports.page import html_page
from graphviz_core.view.exports.pictures import svg
from graphviz_core.view.exports.templates import render
from graphviz_core.view.pages.lesson_pictures import QuestionViewer
from graphviz_core.view.picture.palette import css_variables
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import ModelViewer


def handout(lesson: Lesson) -> str:
    """The answers are folded away, and there is a stepper for each profile that the lesson asks about."""
    picture = svg(QuestionViewer(lesson).pictures.scene())
    profiles = dict.fromkeys(prediction.claim.profile for prediction in lesson.predictions)
    histories = {name: lesson.experiment(name).history for name in profiles or [lesson.challenge.profile]}
    return render(
        "handout.html",
        lesson=lesson,
        trace=TRACE,
        colours=css_variables(),
        picture=base64.b64encode(picture.encode()).decode(),
        steppers={
            name: html_page(ModelViewer.of(history), Place.at(min(len(history.steps), 1)))
            for name, history in histories.items()
        },
    )
