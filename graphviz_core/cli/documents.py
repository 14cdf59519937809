"""Opening what a command line names as a document, which the app and the exports draw."""

from argparse import Namespace
from pathlib import Path

from graphviz_core.cli.folding import disabled_rules, own_rules
from graphviz_core.view.documents import Document, Options, Source
from graphviz_core.view.pages.samples import FIRST_SAMPLE, samples


def open_document(args: Namespace) -> Document:
    """The graph that a command line names, or else the first sample, with that command line's options."""
    options = Options(
        signature=args.signature,
        freeze=args.freeze,
        as_saved=args.as_saved,
        fetch=args.fetch,
        inputs=dict(args.input),
        dims=dict(args.dim),
        profile=args.profile,
        disable=disabled_rules(args),
        rules=own_rules(args),
        no_fetch=args.no_fetch,
        stop_after=args.stop_after,
    )
    if args.graph is None:
        return Document(samples()[FIRST_SAMPLE], options)
    return Document(Source(Path(args.graph).absolute().name, Path(args.graph)), options)
