"""The line of a terminal that says what a slow command is doing."""

import itertools
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.cells import set_cell_size

from graphviz_core.cli.streams import STATUS_LINE, stderr
from graphviz_core.ir.progress import Activity, activity

DELAY = 0.7  # seconds; a command that is over by then shows nothing
INTERVAL = 0.1
SPINNER, ASCII_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "|/-\\"


@contextmanager
def progress_shown() -> Iterator[None]:
    """On standard error, if that is a terminal."""
    if not stderr().isatty():
        yield
        return
    with activity() as command:
        STATUS_LINE.closed.clear()
        threading.Thread(target=_watch, args=[command], daemon=True).start()
        try:
            yield
        finally:
            STATUS_LINE.close()


def _watch(command: Activity) -> None:
    start, screen = time.monotonic(), stderr()
    spinner = itertools.cycle(SPINNER if screen.legible(SPINNER) == SPINNER else ASCII_SPINNER)
    STATUS_LINE.closed.wait(DELAY)
    while not STATUS_LINE.closed.wait(INTERVAL):
        line = f"{next(spinner)} {time.monotonic() - start:.0f} s  {command.text or 'Working'}"
        try:
            columns = os.get_terminal_size(screen.fileno()).columns or 80
        except OSError:  # the terminal has gone
            return
        STATUS_LINE.show(set_cell_size(screen.legible(line), columns - 1), columns - 1)
