"""The time and the peak memory of whole processes."""

import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from graphviz_core.ir.errors import FoldlensError

FOLDLENS = str(Path(sysconfig.get_path("scripts"), "foldlens"))
STOPWATCH = str(Path(__file__).with_name("stopwatch.py"))


@dataclass
class Usage:
    """A sample for each run."""

    seconds: list[float] = field(default_factory=list)
    peak_bytes: list[float] = field(default_factory=list)
    was_stopped: bool = False


def run_in_turns(
    commands: Sequence[Sequence[str]], repeats: int, limits: Sequence[float | None] = ()
) -> list[Usage]:
    """They take turns, so that a busy spell of the machine slows them alike.

    One that reaches its limit, in seconds, is stopped and not run again.
    """
    usages = [Usage() for _ in commands]
    for _ in range(repeats):
        for command, usage, limit in zip(commands, usages, limits or [None] * len(commands), strict=True):
            if usage.was_stopped:
                continue
            ran = subprocess.run(
                [sys.executable, "-P", STOPWATCH, str(limit or 0), *command],
                capture_output=True,
                text=True,
                errors="replace",
            )
            if ran.returncode:
                last_words = ran.stderr.strip().rpartition("\n")[2]
                raise FoldlensError(
                    f"{' '.join(command[:3])} ended with status {ran.returncode}. {last_words}"
                )
            seconds, peak_bytes = map(float, ran.stdout.split())
            usage.seconds.append(seconds)
            usage.peak_bytes.append(peak_bytes)
            usage.was_stopped = limit is not None and seconds >= limit
    return usages
