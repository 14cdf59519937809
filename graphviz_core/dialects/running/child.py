"""A script, run in a process of its own: load programs into a real runtime, and run them.

    python child.py LOADER.py

`LOADER.py` defines `load(*arguments)`, whose result has `run(feeds, seconds)` and
`profile(feeds, seconds, rounds)`. This script reads pickled requests from standard input, and writes one
pickled answer for each:

    ("load", slot, *arguments)        -> None
    ("run", slot, feeds, seconds)     -> (a result for each tensor, the variables that changed)
    ("profile", slot, feeds, seconds) -> [the runtime's version, *its profiles], or a result that is a failure
    ("call", name, *arguments)        -> what the loader's function of that name returns

A result is an array, a list of them for a container, ("dead",), or (kind, node, message). The kind is
"rejected" if the graph refuses the feeds, "invalid" if the runtime refuses the graph, or else "unable".
"""

import os
import pickle
import runpy
import sys
import time
from collections.abc import Iterator

FEWEST_RUNS, MOST_RUNS = 3, 15
ENOUGH_SECONDS, TOO_MANY_SECONDS = 3, 60


def rounds() -> Iterator[None]:
    """One to warm up, and then one for each timed run. A slow model gets fewer."""
    yield
    start = time.monotonic()
    for done in range(MOST_RUNS):
        if time.monotonic() - start > (TOO_MANY_SECONDS if done < FEWEST_RUNS else ENOUGH_SECONDS):
            return
        yield


def main(loader: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever the runtime prints stays out of the answers
    functions = runpy.run_path(loader)
    programs = {}
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        answer = None
        match pickle.load(sys.stdin.buffer):
            case ("load", slot, *arguments):
                programs[slot] = functions["load"](*arguments)
            case ("run", slot, feeds, seconds):
                answer = programs[slot].run(feeds, seconds)
            case ("profile", slot, feeds, seconds):
                answer = programs[slot].profile(feeds, seconds, rounds())
            case ("call", name, *arguments):
                answer = functions[name](*arguments)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
