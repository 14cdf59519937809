"""Slow work, done in the background while the picture stays alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from graphviz_core.ir.progress import Activity, awaiting, performing

Result = TypeVar("Result")


class Job(Generic[Result]):
    """It starts when it is first waited for."""

    def __init__(self, work: Callable[[], Result], name: str) -> None:
        self.activity = Activity(name)
        self._work = work
        self._future: Future[Result] = Future()
        self._unstarted = threading.Lock()

    @property
    def progress(self) -> str:
        return f"{self.activity.text}…"

    @property
    def has_succeeded(self) -> bool:
        return self._future.done() and not self._future.exception()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended within that time."""
        if self._unstarted.acquire(blocking=False):
            threading.Thread(target=self._run, daemon=True).start()
        with awaiting(self.activity):
            return not wait([self._future], seconds).not_done

    def result(self) -> Result:
        """Waits for it, and raises whatever the work raised."""
        self.wait()
        return self._future.result()

    def poll(self) -> Result:
        """As `result`, but it raises `Pending` where that would wait."""
        if not self.wait(0):
            raise Pending(self)
        return self._future.result()

    def _run(self) -> None:
        try:
            with performing(self.activity):
                self._future.set_result(self._work())
        except Exception as error:
            self._future.set_exception(error)


class Pending(Exception):
    """A job has not ended yet. Whoever catches this can wait for it, and try again."""

    def __init__(self, job: Job[Any]) -> None:
        self.job = job
