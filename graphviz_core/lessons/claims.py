"""Claims: the sentences in which a lesson states an answer or a goal, so that the engine can check it.

Teachers keep these sentences in their files, so forms may be added, but none may change its meaning.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons import about_edits, about_rewrites, about_tensors
from graphviz_core.lessons.answers import read_names, split_bound
from graphviz_core.lessons.experiments import TRACE, Experiment, Objection

FATES = ("kept", "rewritten", "removed")

# How a student answers: by picking one choice or any number of them, or by typing.
Reply = Literal["one", "some", "shape", "count", "value"]

BLANKS = {
    "NODE": r"(?P<node>[^\s,]+)",
    "NODES": r"(?P<nodes>.+)",
    "RULE": r"(?P<rule>\S+)",
    "INPUT": r"(?P<input>\S+)",
    "PLACE": r"(?P<place>[0-9]{1,4})",
    "NUMBER": r"(?P<value>\S+)",
    "WHEN": r"(?P<when>before|after)",
    "FATE": rf"(?P<answer>{'|'.join(FATES)})",
    "ANSWER": r"(?P<answer>.+?)",
    "CHOICE": r"(?P<answer>.+?)(?: out of (?P<choices>.+))?",
}


@dataclass(frozen=True)
class Form:
    sentence: str  # its words in capitals are blanks
    judge: Callable[..., Iterator[Objection]]  # takes an experiment, and the blanks by name
    reply: Reply | None = None  # `None` if it can only be a goal
    hides: Literal["shape", "cost", "bytes"] | None = None  # what the drawing must not give away

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"[A-Z]{2,}", lambda blank: BLANKS[blank[0]], self.sentence))


FORMS = (
    Form("the first rewrite is at CHOICE", about_rewrites.first_rewrite, "one"),
    Form("folding rewrites CHOICE", about_rewrites.rewrites, "some"),
    Form("folding removes CHOICE", about_rewrites.removes, "some"),
    Form("NODE waits for CHOICE", about_rewrites.waits_for, "some"),
    Form("NODE is FATE", about_rewrites.fate, "one"),
    Form("RULE fires at NODE", about_rewrites.fires),
    Form("RULE is stopped at NODE by CHOICE", about_rewrites.stopped_by, "one"),
    Form("the first pass to rewrite NODE is CHOICE", about_rewrites.first_pass, "one"),
    Form("the op of NODE ends as CHOICE", about_rewrites.final_op, "one"),
    Form("input PLACE of NODE ends as ANSWER", about_tensors.final_input, "value"),
    Form("the shape of NODE is ANSWER", about_tensors.shape, "shape", hides="shape"),
    Form("NODE costs ANSWER operations", about_tensors.cost, "count", hides="cost"),
    Form("NODE takes ANSWER bytes", about_tensors.size_in_bytes, "count", hides="bytes"),
    Form("NODE folds to ANSWER", about_tensors.folds_to, "value"),
    Form("NODE gives ANSWER WHEN folding if INPUT is NUMBER", about_tensors.gives, "value"),
    Form("NODE runs outside every loop", about_tensors.runs_once),
    Form("only one size of NODE may change", about_edits.one_size_changes),
    Form("only NODES may read NODE", about_edits.only_readers),
    Form("only NODES may change", about_edits.only_changes),
    Form("the results stay the same", about_edits.same_results),
    Form("the graph has no error", about_edits.is_sound),
)


@dataclass(frozen=True, eq=False)
class Claim:
    text: str
    form: Form
    profile: str
    blanks: Mapping[str, str]

    @property
    def answer(self) -> str:
        return self.blanks["answer"]

    @property
    def choices(self) -> list[str]:
        return list(FATES) if "FATE" in self.form.sentence else read_names(self.blanks.get("choices", ""))

    @property
    def node(self) -> str | None:
        """The one that it is mainly about."""
        return self.blanks.get("node") or next(iter(read_names(self.blanks.get("answer", ""))), None)

    def answered(self, answer: str) -> "Claim":
        """A bound is true of many counts, so it stands only where it is the teacher's own answer."""
        if self.form.reply == "count" and split_bound(answer)[0] and answer != self.answer:
            raise FoldlensError("Give the exact count, as a number or a product.")
        return replace(self, blanks={**self.blanks, "answer": answer})

    def objections(self, test: Experiment) -> list[Objection]:
        """None if it is true. Raises `FoldlensError` if it makes no sense for this graph."""
        choices = {"choices": self.choices} if "choices" in self.blanks else {}
        return list(self.form.judge(test, **{**self.blanks, **choices}))


def read_claim(text: str) -> Claim:
    """A sentence in one of the forms, which may start with `under PROFILE,` or `in the trace,`."""
    text = " ".join(text.split())
    under = re.match(rf"(?:under (\S+)|in {TRACE}), ", text)
    profile, sentence = (under[1] or TRACE, text[under.end() :]) if under else ("safe", text)
    for form in FORMS:
        if found := form.pattern.fullmatch(sentence):
            return Claim(
                text, form, profile, {name: part for name, part in found.groupdict().items() if part}
            )
    sentences = {form.sentence.lower(): form.sentence for form in FORMS}
    nearest = sentences[difflib.get_close_matches(sentence, sentences, 1, 0)[0]]
    raise FoldlensError(f"{text!r} is not a claim. The nearest form is {nearest!r}.")
