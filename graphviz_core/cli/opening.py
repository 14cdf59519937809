"""Opening the model that a command line names."""

from argparse import Namespace

from graphviz_core.analysis.inputs import with_sizes
from graphviz_core.formats.fetches import choose_fetches
from graphviz_core.formats.loading import load
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model


def open_model(path: str, args: Namespace, *, freeze: bool = False) -> Model:
    model = load(path, signature=args.signature, freeze=freeze or args.freeze, as_saved=args.as_saved)
    return with_sizes(model, dict(args.input), dict(args.dim), chosen_fetches(model, args))


def chosen_fetches(model: Model, args: Namespace) -> tuple[str, ...]:
    unwanted = choose_fetches(model, args.no_fetch) if args.no_fetch else ()
    fetches = tuple(name for name in choose_fetches(model, args.fetch) if name not in unwanted)
    if unwanted and not fetches:
        raise FoldlensError("--no-fetch leaves nothing to fetch. Name another node with --fetch.")
    return fetches
