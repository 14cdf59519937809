"""The kinds of graph that foldlens knows. Each is a package, which is imported when first needed."""

import importlib

from graphviz_core.dialects.dialect import Dialect
from graphviz_core.ir.errors import no_such

DIALECTS = ("tensorflow", "onnx")
DEFAULT_DIALECT = DIALECTS[0]  # of the notation, and of a user's rule


def dialect_named(name: str = DEFAULT_DIALECT) -> Dialect:
    if name not in DIALECTS:
        raise no_such("dialect", name, DIALECTS)
    dialect: Dialect = importlib.import_module(f"{__name__}.{name}.dialect").DIALECT
    return dialect
