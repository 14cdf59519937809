"""A script, run in a process of its own: load programs into a real runtime, and run them.

    python child.py LOADER.py

`LOADER.py` defines `load(*arguments)`, whose result has `run(feeds, seconds)`. This script reads pickled
requests from standard input, and writes one pickled answer for each:

    ("load", slot, *arguments)    -> None
    ("run", slot, feeds, seconds) -> (a result for each tensor, the variables that changed)
    ("call", name, *arguments)    -> what the loader's function of that name returns

A result is an array, a list of them for a container, ("dead",), or (kind, node, message). The kind is
"rejected" if the graph refuses the feeds, "invalid" if the runtime refuses the graph, or else "unable".
"""

import os
import pickle
import runpy
import sys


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
            case ("call", name, *arguments):
                answer = functions[name](*arguments)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
