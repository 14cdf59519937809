"""The `foldlens` command."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence

from graphviz_core.cli.arguments import parse_arguments
from graphviz_core.ir.errors import FoldlensError

SUCCESS, FINDING, REFUSAL, INTERRUPTED = 0, 1, 2, 130

# A graph is millions of objects that all stay alive. At Python's default of 700, looking for garbage
# among them takes a third of the time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        args = parse_arguments(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:  # argparse has printed the help, or what is wrong
        return REFUSAL if stop.code else SUCCESS
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        # Each command is a module, imported only now so that `--help` needs neither NumPy nor Streamlit.
        status: int = importlib.import_module(f"{__name__}.{args.command}").run(args)
        sys.stdout.flush()
    except FoldlensError as refusal:
        from graphviz_core.cli.terminal import print_error

        print_error(str(refusal))
        return REFUSAL
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SUCCESS
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        gc.set_threshold(*thresholds)
    return status
