"""Opening the model that a command line names."""

from argparse import Namespace

from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.dialects.tensorflow.loading import load
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref


def open_model(path: str, args: Namespace, *, freeze: bool = False) -> Model:
    freeze = freeze or args.freeze
    fetch = args.fetch if freeze else None
    model = load(path, signature=args.signature, freeze=freeze, as_saved=args.as_saved, fetch=fetch)
    fetches = choose_fetches(model, args.fetch, args.no_fetch)
    return with_inputs(model, dict(args.input), dict(args.dim), fetches)


def chosen_fetches(model: Model, args: Namespace) -> tuple[str, ...]:
    """`open_model` has checked the names, and `--input` may have cut off a node that is not fetched."""
    unwanted = [name for name in args.no_fetch if name in model.main or Ref.parse(name).node in model.main]
    return choose_fetches(model, args.fetch, unwanted)
