"""Ending a command by an exception when it is told to stop, so that it cleans up as it does for Ctrl+C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class Terminated(KeyboardInterrupt):
    """A kind of Ctrl+C, because `asyncio` and `subprocess` know to let that through."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number  # as a shell reports it


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    raise Terminated(number)


@contextmanager
def stop_signals_raised() -> Iterator[None]:
    """A signal that the caller handles or ignores, as `nohup` does, is left to the caller."""
    may_set_handlers = threading.current_thread() is threading.main_thread()
    ours = [
        number for number in STOP_SIGNALS if may_set_handlers and signal.getsignal(number) == signal.SIG_DFL
    ]
    try:
        for number in ours:
            signal.signal(number, _terminate)
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


def hang_up_as_terminate() -> None:
    """For a server, which shuts down in good order on SIGTERM and knows no other signal."""
    for number in STOP_SIGNALS:
        if number != signal.SIGTERM and signal.getsignal(number) is _terminate:
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGTERM))
