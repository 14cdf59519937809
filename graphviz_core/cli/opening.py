"""Opening the model that a command line names."""

from argparse import Namespace

from graphviz_core.analysis.inputs import with_sizes
from graphviz_core.formats.fetches import choose_fetches
from graphviz_core.formats.loading import load
from graphviz_core.ir.models import Model


def open_model(path: str, args: Namespace, *, freeze: bool = False) -> Model:
    model = load(path, signature=args.signature, freeze=freeze or args.freeze, as_saved=args.as_saved)
    return with_sizes(model, dict(args.input), dict(args.dim), chosen_fetches(model, args))


def chosen_fetches(model: Model, args: Namespace) -> tuple[str, ...]:
    return choose_fetches(model, args.fetch, args.no_fetch)
