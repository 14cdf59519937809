"""`main` as a function of another program."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

from graphviz_core.cli import main


def test_handlers_and_streams_are_as_they_were():
    def state():
        return signal.getsignal(signal.SIGTERM), sys.stdout, sys.stdout.errors, sys.stderr

    before = state()
    assert (main(["rules", "unit-tile"]), main(["rules", "no-such"])) == (0, 2)
    assert state() == before


def test_it_runs_in_any_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(main, ["rules", "unit-tile"]).result() == 0
