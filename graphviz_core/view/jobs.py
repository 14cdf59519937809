"""Slow work, done in the background while the picture stays alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Pending(Exception):
    """The work is not done yet. The message says how far it is."""


class Job(Generic[Result]):
    """It starts when its result is first asked for."""

    def __init__(self, work: Callable[[], Result], progress: str) -> None:
        self.progress = progress
        self._work = work
        self._future: Future[Result] = Future()
        self._unstarted = threading.Lock()

    def result(self, patience: float | None = None) -> Result:
        """Raises `Pending` if it takes more than `patience` seconds, and whatever the work raised."""
        if self._unstarted.acquire(blocking=False):
            threading.Thread(target=self._run, daemon=True).start()
        if wait([self._future], patience).not_done:
            raise Pending(self.progress)
        return self._future.result()

    def _run(self) -> None:
        try:
            self._future.set_result(self._work())
        except Exception as error:
            self._future.set_exception(error)
