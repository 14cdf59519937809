"""The `-o` option that `fold` and `trace` share."""

from argparse import Namespace

from graphviz_core.cli.opening import open_session
from graphviz_core.cli.terminal import print_warning
from graphviz_core.dialects.saving import check_destination, left_behind, names_a_folder, save
from graphviz_core.files.writing import writable_target
from graphviz_core.rewriting.history import History
from graphviz_core.session import Session


def open_for_output(args: Namespace) -> Session:
    """An output that cannot be written is refused before any work is done."""
    if args.output:
        writable_target(args.output, is_folder=names_a_folder(args.output))
    session = open_session(args)
    if args.output:
        check_destination(args.output, session.model.dialect, session.model.path)
    return session


def write_result(history: History, output: str | None) -> list[str] | None:
    """It warns of what the written graph lacks, and returns that."""
    if not output:
        return None
    save(history.result, output)
    missing = left_behind(history.result, output)
    for sentence in missing:
        print_warning(sentence)
    return missing
