"""A student's progress through one lesson, and the picture for the current stage."""

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.experiments import Objection
from graphviz_core.lessons.lesson import Lesson, Outcome, Prediction, is_solved
from graphviz_core.view.pages.lesson_pictures import Picture, QuestionViewer, answer_picture, solved_picture
from graphviz_core.view.pages.playground import Sketch
from graphviz_core.view.viewer import ModelViewer


class LessonProgress:
    """Stage 0 is the introduction. Each prediction is a stage, and the challenge is the last."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.stage = 0
        self.last_stage = len(lesson.predictions) + 1
        self.settled: dict[Prediction, bool] = {}  # true if the student found the answer
        self._unanswered = Picture(QuestionViewer(lesson))
        self._answers: dict[Prediction, Picture] = {}
        self.starts = 0  # counts the times that the text was replaced
        self.start_again()

    @property
    def prediction(self) -> Prediction | None:
        return self.lesson.predictions[self.stage - 1] if 0 < self.stage < self.last_stage else None

    @property
    def is_solved(self) -> bool:
        return bool(self.outcomes) and is_solved(self.outcomes)

    @property
    def picture(self) -> Picture:
        if self.stage == self.last_stage:
            return self._last_good
        return self._answers.get(self.prediction, self._unanswered) if self.prediction else self._unanswered

    def go_to(self, stage: int) -> None:
        self.stage = stage

    def answer(self, text: str) -> list[Objection]:
        """Raises `FoldlensError` if the answer cannot be read."""
        assert self.prediction
        if not text.strip():
            raise FoldlensError("Give an answer first.")
        objections = self.lesson.check_answer(self.prediction, text)
        if not objections:
            self._settle(self.prediction, found=True)
        return objections

    def give_up(self) -> None:
        if self.prediction:
            self._settle(self.prediction, found=False)

    def start_again(self) -> None:
        self.starts += 1
        self.text = self.lesson.graph
        self.mistake: FoldlensError | None = None
        self.outcomes: list[Outcome] = []
        history = self.lesson.experiment(self.lesson.challenge.profile).history
        self._last_good = Picture(ModelViewer.of(history))

    def edit(self, text: str) -> None:
        """After a mistake, the last good drawing stays."""
        self.text = text
        try:
            sketch = Sketch(text, self.lesson.challenge.profile)
        except FoldlensError as error:
            self.mistake, self.outcomes = error, []
        else:
            self.mistake, self.outcomes = None, self.lesson.check_graph(text)
            self._last_good = (
                solved_picture(self.lesson, sketch) if self.is_solved else Picture(sketch.viewer)
            )

    def check(self) -> None:
        if not self.outcomes:
            self.edit(self.text)

    def _settle(self, prediction: Prediction, *, found: bool) -> None:
        self.settled[prediction] = found
        self._answers[prediction] = answer_picture(self.lesson, prediction, self.settled)
        self._unanswered = Picture(QuestionViewer(self.lesson, self.settled))
