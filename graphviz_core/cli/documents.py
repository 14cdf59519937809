"""Opening what a command line names as a document, which the app and the exports draw."""

from argparse import Namespace

from graphviz_core.cli.opening import options_of, source_of, with_timings
from graphviz_core.session import Session
from graphviz_core.view.documents import Document
from graphviz_core.view.pages.samples import FIRST_SAMPLE, samples


def open_document(args: Namespace) -> Document:
    """The graph that a command line names, or else the first sample, with that command line's options."""
    source = samples()[FIRST_SAMPLE] if args.graph is None else source_of(args)
    return Document.of(source, with_timings(Session.open(source, options_of(args)), args))
