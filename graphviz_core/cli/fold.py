"""`foldlens fold`: fold a graph, and list the steps."""

from argparse import Namespace

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.opening import open_model
from graphviz_core.folding.driver import fold
from graphviz_core.formats.saving import save


def run(args: Namespace) -> int:
    history = fold(open_model(args.graph, args), args.fetch, args.profile, args.disable, args.stop_after)
    if args.output:
        save(history.result, args.output)
    print(len(history.model.main), len(history.result.main), len(history.steps))
    return SUCCESS
