"""The `foldlens` command."""

import importlib
import sys
from collections.abc import Sequence

from graphviz_core.cli.arguments import parse_arguments
from graphviz_core.ir.errors import FoldlensError

SUCCESS, FINDING, REFUSAL = 0, 1, 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        args = parse_arguments(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:  # argparse has printed the help, or what is wrong
        return REFUSAL if stop.code else SUCCESS
    # Each command is a module, imported only now so that `--help` needs neither NumPy nor Streamlit.
    command = importlib.import_module(f"{__name__}.{args.command}")
    try:
        status: int = command.run(args)
    except FoldlensError as refusal:
        from graphviz_core.cli.terminal import print_error

        print_error(str(refusal))
        return REFUSAL
    return status
