"""Pipes, full disks and signals, in real processes."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
MAIN = "import sys; from graphviz_core.cli import main; sys.exit(main())"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "a.fl").write_text("x = float32[2]; y = Mul(x, 0.0)")
    (tmp_path / "long.fl").write_text("x = float32[2]\n" + "\n".join(f"y{n} = Neg(x)" for n in range(300)))
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}

    def start(command, first="", **streams):
        argv = [sys.executable, "-c", f"{first}\n{MAIN}", *command.split()]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen(argv, cwd=tmp_path, env=environment, text=True, **streams)

    return start


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def outcome(process):
    _, complaints = process.communicate(timeout=120)
    return process.returncode, complaints


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("--help", 0),
        ("inspect a.fl", 0),
        ("inspect long.fl --all", 0),
        ("diff a.fl long.fl --all", 1),
        ("diff a.fl long.fl --json", 1),
        ("fold a.fl --profile=aggressive --verify", 1),
    ],
)
def test_a_closed_pipe_does_not_change_the_verdict(start, closed_pipe, command, status):
    assert outcome(start(command, stdout=closed_pipe)) == (status, "")


@pytest.mark.parametrize(
    ("command", "status"),
    [("inspect missing.fl", 2), ("inspect --no-such", 2), ("fold odd.fl --profile=grappler", 0)],
)
def test_nor_does_one_on_standard_error(start, closed_pipe, tmp_path, command, status):
    (tmp_path / "odd.fl").write_text("y = op('Mystery')()")  # which gets a warning
    assert outcome(start(command, stdout=closed_pipe, stderr=closed_pipe))[0] == status


def test_a_file_is_written_though_nobody_reads_the_report(start, closed_pipe, tmp_path):
    assert outcome(start("fold a.fl -o out.pb", stdout=closed_pipe)) == (0, "")
    assert (tmp_path / "out.pb").stat().st_size


@pytest.mark.parametrize(
    ("command", "status"), [("export a.fl -o a.svg", 0), ("diff a.fl long.fl", 1), ("why no", 2)]
)
def test_streams_that_were_never_open(start, command, status):
    assert outcome(start(command, preexec_fn=lambda: os.closerange(0, 3)))[0] == status


@pytest.mark.parametrize("command", ["--help", "inspect a.fl", "diff a.fl long.fl --json"])
def test_output_that_finds_no_room_is_one_line(start, tmp_path, command):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    with (tmp_path / "report").open("w") as report:
        result = outcome(start(command, no_room, stdout=report))
    assert result == (2, "foldlens: error: Cannot write the output: File too large\n")


def test_running_out_of_memory_is_one_line(start):
    greedy = "import numpy, graphviz_core.cli.inspect as it; it.run = lambda args: numpy.ones(2**58)"
    assert outcome(start("inspect a.fl", greedy)) == (
        2,
        "foldlens: error: There is not enough memory for this graph.\n",
    )


def test_a_bug_shows_as_ours(start):
    status, complaints = outcome(
        start("inspect a.fl", "import graphviz_core.cli.inspect as it; it.run = int")
    )
    assert status == 70
    assert complaints.startswith("Traceback")
    assert "a fault in foldlens, not in your file" in complaints.splitlines()[-1]


WAIT_BEFORE_THE_RENAME = """
import pathlib, sys
def wait(draft, target):
    print("written", flush=True)
    sys.stdin.read()
pathlib.Path.replace = wait
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_file_and_no_process(start, tmp_path, number):
    as_in_a_terminal = f"import signal; signal.signal({int(number)}, signal.SIG_DFL)"
    command = "export long.fl -o out.svg"
    with start(command, as_in_a_terminal + WAIT_BEFORE_THE_RENAME, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "written\n"
        children = psutil.Process(process.pid).children()
        assert children
        assert list(tmp_path.glob(".*.tmp"))
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.fl", "long.fl"]
    assert not any(child.is_running() for child in children)


def test_a_signal_that_nohup_ignores_stays_ignored(start):
    nohup = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    with start("fold a.fl -o out.pb", nohup + WAIT_BEFORE_THE_RENAME, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "written\n"
        process.send_signal(signal.SIGHUP)
        assert outcome(process) == (0, "")


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGINT])
def test_the_app_stops_in_good_order(start, stop):
    defaults = "import signal as s; s.signal(s.SIGHUP, s.SIG_DFL); s.signal(s.SIGINT, s.default_int_handler)"
    with start("view a.fl --no-browser --port=0", defaults) as process:
        address = next(line for line in process.stdout if "http://" in line).partition("http://")[2].strip()
        with closing(HTTPConnection(address)) as connection:
            connection.request("GET", "/_stcore/health")
            assert connection.getresponse().status == 200
        process.send_signal(stop)
        assert outcome(process) == (0, "")
