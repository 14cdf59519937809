"""The `foldlens` command."""

import atexit
import gc
import importlib
import sys
from collections.abc import Sequence

from graphviz_core.cli.arguments import parse_arguments
from graphviz_core.cli.signals import Terminated, stop_signals_raised
from graphviz_core.cli.streams import stderr, stdout
from graphviz_core.ir.errors import FoldlensError

SUCCESS, FINDING, REFUSAL, INTERRUPTED = 0, 1, 2, 130
OWN_FAULT = 70  # EX_SOFTWARE in sysexits.h

# A graph is millions of objects that all stay alive. At Python's default of 700, looking for garbage
# among them takes a third of the time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
atexit.register(gc.freeze)  # and taking them apart one by one, just before the process ends, a tenth


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with stop_signals_raised():
            status = _run(sys.argv[1:] if argv is None else argv)
            stdout().write("")  # argparse, or a rule of the user's, may have left text in the buffer
        return status
    except KeyboardInterrupt as stop:
        return stop.status if isinstance(stop, Terminated) else INTERRUPTED
    except (FoldlensError, OSError) as refusal:
        problem = str(refusal)
    except MemoryError:  # it is reported below, once the traceback has let go of what filled the memory
        problem = "There is not enough memory for this graph."
    except Exception:
        _report_own_fault()
        return OWN_FAULT
    finally:
        gc.set_threshold(*thresholds)
        stderr().write("")
    stderr().write(f"foldlens: error: {_printable(problem)}\n")
    return REFUSAL


def _run(argv: Sequence[str]) -> int:
    try:
        args = parse_arguments(argv)
    except SystemExit as stop:  # argparse has printed the help, or what is wrong
        return REFUSAL if stop.code else SUCCESS
    from graphviz_core.cli.status import progress_shown

    # Each command is a module, imported only now so that `--help` needs neither NumPy nor Streamlit.
    with progress_shown():
        status: int = importlib.import_module(f"{__name__}.{args.command}").run(args)
    return status


def _report_own_fault() -> None:
    import traceback

    stderr().write("".join(f"{_printable(line)}\n" for line in traceback.format_exc().split("\n")))
    stderr().write(
        "foldlens: internal error: This is a fault in foldlens, not in your file. "
        "Please report it, with the command and the lines above.\n"
    )


def _printable(text: str) -> str:
    """As `ir.wording.printable`, which needs NumPy. Importing that may be the very thing that failed."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
