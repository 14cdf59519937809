"""A student's progress through one lesson, and the picture for each of its stages."""

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.experiments import TRACE, Objection
from graphviz_core.lessons.lesson import Lesson, Outcome, Prediction, is_solved
from graphviz_core.view.pages.lesson_pictures import Picture, answer_picture, question_picture, solved_picture
from graphviz_core.view.pages.sketches import Sketch
from graphviz_core.view.viewer import ModelViewer


class LessonProgress:
    """Stage 0 is the introduction. Each prediction is a stage, and the challenge is the last."""

    def __init__(self, lesson: Lesson, starts: int = 0) -> None:
        self.lesson = lesson
        self.last_stage = len(lesson.predictions) + 1
        self.settled: dict[Prediction, bool] = {}  # true if the student found the answer
        self.was_solved = False  # by this text or an earlier one
        self.text = lesson.graph
        self.replaced: str | None = None  # the text before the student started again
        self.starts = starts  # counts the times that the editor had to be given a text
        self.mistake: FoldlensError | None = None
        self.outcomes: list[Outcome] = []
        self._pictures: dict[Prediction | None, Picture] = {}  # `None` for the one that questions share
        self._last_good: Picture | None = None  # of the challenge

    @property
    def is_solved(self) -> bool:
        return bool(self.outcomes) and is_solved(self.outcomes)

    @property
    def is_finished(self) -> bool:
        return self.was_solved and len(self.settled) == len(self.lesson.predictions)

    @property
    def is_begun(self) -> bool:
        return bool(self.settled) or self.was_solved or self.text != self.lesson.graph

    def prediction(self, stage: int) -> Prediction | None:
        return self.lesson.predictions[stage - 1] if 0 < stage < self.last_stage else None

    def is_done(self, stage: int) -> bool:
        return (
            self.was_solved
            if stage == self.last_stage
            else not stage or self.prediction(stage) in self.settled
        )

    def picture(self, stage: int) -> Picture:
        if stage == self.last_stage:
            if self._last_good is None:
                history = self.lesson.experiment(self.lesson.challenge.profile).history
                self._last_good = Picture(ModelViewer.of(history))
            return self._last_good
        prediction = self.prediction(stage)
        is_answered = prediction in self.settled
        key = prediction if prediction and (is_answered or prediction.claim.profile == TRACE) else None
        if key not in self._pictures:
            self._pictures[key] = (
                answer_picture(self.lesson, key, self.settled)
                if key and is_answered
                else question_picture(self.lesson, key, self.settled)
            )
        return self._pictures[key]

    def answer(self, prediction: Prediction, text: str) -> list[Objection]:
        """Raises `FoldlensError` if the answer cannot be read."""
        if not text.strip():
            raise FoldlensError("Give an answer first.")
        objections = self.lesson.check_answer(prediction, text)
        if not objections:
            self.settle(prediction, found=True)
        return objections

    def settle(self, prediction: Prediction, *, found: bool) -> None:
        self.settled[prediction] = found
        self._pictures.clear()  # each may now hide less

    def edit(self, text: str) -> None:
        """After a mistake, the last good drawing stays."""
        self.text, self.replaced = text, self.replaced if text == self.lesson.graph else None
        try:
            sketch = Sketch(text, self.lesson.challenge.profile)
            self.mistake, self.outcomes = None, self.lesson.check_graph(text)
        except FoldlensError as error:
            self.mistake, self.outcomes = error, []
        else:
            self.was_solved |= self.is_solved
            self._last_good = (
                solved_picture(self.lesson, sketch) if self.is_solved else Picture(sketch.viewer)
            )

    def check(self) -> None:
        if not self.outcomes:
            self.edit(self.text)

    def start_again(self) -> None:
        self.replaced = self.text if self.text != self.lesson.graph else self.replaced
        self.starts, self.text = self.starts + 1, self.lesson.graph
        self.mistake, self.outcomes, self._last_good = None, [], None

    def undo(self) -> None:
        if self.replaced is not None:
            self.starts += 1
            self.edit(self.replaced)
