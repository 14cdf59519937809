"""A real runtime in a process of its own, so that a crash or an endless loop is a finding and no more."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphviz_core.ir.errors import FoldlensError

SCRIPT = Path(__file__).with_name("child.py")


class ChildProcess:
    """It starts with the first request, and again with the first after a failure."""

    def __init__(self, title: str, loader: Path, environment: Mapping[str, str]) -> None:
        """`environment` is added to this process's own."""
        self._title, self._loader, self._environment = title, loader, environment
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, seconds: float, *request: object) -> Any:
        """`child.py` lists the requests. Raises `FoldlensError` if there is no answer."""
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        deadline, start = threading.Timer(seconds, process.kill), time.monotonic()
        deadline.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            is_late = time.monotonic() - start >= seconds
            self.close()
            trouble = f"gave no answer within {seconds:,.0f} seconds" if is_late else "crashed"
            raise FoldlensError(f"{self._title} {trouble}") from None
        finally:
            deadline.cancel()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError):  # what was left in the pipe cannot be sent any more
                process.communicate()

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", str(SCRIPT), str(self._loader)]  # no file beside it is a module
        pipe, environment = subprocess.PIPE, {**os.environ, **self._environment}
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
