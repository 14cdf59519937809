"""What slow work is doing just now.

Work only says so, which costs next to nothing. The terminal and the app look from another thread, and
show it once the wait has grown long.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from graphviz_core.ir.wording import printable


@dataclass(eq=False)
class Activity:
    name: str
    remark: str = ""
    part: "Activity | None" = None  # the activity inside it that is under way

    def __call__(self, remark: str) -> None:
        """Say how far it has come."""
        self.remark = remark

    @property
    def text(self) -> str:
        """Such as `Exporting · Folding: step 256`. One without a name only stands for its parts."""
        own = f"{self.name}: {self.remark}" if self.remark else self.name
        part = self.part
        inner = part.text if part else ""
        return printable(inner if inner.startswith(own) else " · ".join(filter(None, [own, inner])))


_current: ContextVar[Activity | None] = ContextVar("activity", default=None)


@contextmanager
def activity(name: str = "") -> Iterator[Activity]:
    """Name the work of a block or, as a decorator, of a function."""
    with performing(Activity(name)) as new:
        yield new


@contextmanager
def performing(work: Activity) -> Iterator[Activity]:
    with awaiting(work):
        token = _current.set(work)
        try:
            yield work
        finally:
            _current.reset(token)


@contextmanager
def awaiting(work: Activity) -> Iterator[None]:
    """It counts as a part of what this thread is doing, even if another thread does it."""
    outer = _current.get() or Activity("")
    outer.part = work
    try:
        yield
    finally:
        outer.part = None
