"""Progress in a real terminal."""

import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

MAIN = "import sys; from graphviz_core.cli import main; sys.exit(main())"
COLUMNS = 50

# It holds the fold up until the test has seen the progress, so nothing depends on the machine's speed.
WAITING_RULE = '''
import sys
import graphviz_core as fl

@fl.rule("wait", ops=["Neg"])
def wait(node, check):
    """Waits."""
    sys.stdin.readline()
    check.require(False, "never")
'''


def screen_of(written: str) -> list[str]:
    """What a terminal is left showing."""
    rows = []
    for line in written.split("\n"):
        row = ""
        for part in line.split("\r"):
            row = part + row[len(part) :]
        rows.append(row.rstrip())
    return rows


@pytest.fixture
def run_until(tmp_path):
    (tmp_path / "a.fl").write_text("x = float32[2]; y = Neg(x)")
    (tmp_path / "wait.py").write_text(WAITING_RULE)

    def run_until(awaited, command, encoding):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, COLUMNS))
        settings = {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "PYTHONIOENCODING": encoding,
            "TERM": "dumb",
        }
        argv = [sys.executable, "-c", MAIN, *command.split(), "--rules=wait.py"]
        streams = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs}
        written = b""
        with subprocess.Popen(argv, cwd=tmp_path, env=os.environ | settings, **streams) as process:
            os.close(theirs)
            with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # noqa: PTH123
                while chunk := terminal.read(4096):
                    written += chunk
                    if awaited.encode() in written or written.count(b"\r") > 1000:
                        process.stdin.close()
        assert process.returncode == 0, written
        return written.decode(encoding)

    return run_until


@pytest.mark.parametrize(
    ("command", "encoding", "awaited", "last_line"),
    [
        ("fold a.fl -o b.fl", "utf-8", "s  Folding", "Wrote b.fl"),
        ("export a.fl -o a.html", "ascii", "Folding", "Wrote a.html"),
    ],
)
def test_slow_work_is_named_on_one_line_which_leaves_no_trace(
    run_until, command, encoding, awaited, last_line
):
    written = run_until(awaited, command, encoding)
    shown = [part for part in written.split("\r") if awaited in part]
    assert shown and all(len(part) < COLUMNS for part in shown)
    *rows, cursor_row = screen_of(written)
    assert rows[-1].startswith(last_line) and not cursor_row
    assert not any(" s  " in row for row in rows)
