"""See the shapes, costs and rewrites of an ONNX model or a TensorFlow graph.

Each name is imported when first used, so that `foldlens --help` starts at once.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphviz_core.api import diff, fold, inspect, trace
    from graphviz_core.dialects.loading import load, parse
    from graphviz_core.dialects.saving import save
    from graphviz_core.ir.errors import FoldlensError
    from graphviz_core.ir.nodes import Node
    from graphviz_core.ir.tensors import Tensor
    from graphviz_core.rules.check import Check
    from graphviz_core.rules.declaration import rule
    from graphviz_core.rules.intents import Become, Constant, Forward, New, Rewrite, new_constant
    from graphviz_core.view.exports.notebook import show

__all__ = [
    "Become",
    "Check",
    "Constant",
    "FoldlensError",
    "Forward",
    "New",
    "Node",
    "Rewrite",
    "Tensor",
    "diff",
    "fold",
    "inspect",
    "load",
    "new_constant",
    "parse",
    "rule",
    "save",
    "show",
    "trace",
]

_HOMES = {
    "api": ("diff", "fold", "inspect", "trace"),
    "dialects.loading": ("load", "parse"),
    "dialects.saving": ("save",),
    "ir.errors": ("FoldlensError",),
    "ir.nodes": ("Node",),
    "ir.tensors": ("Tensor",),
    "rules.check": ("Check",),
    "rules.declaration": ("rule",),
    "rules.intents": ("Become", "Constant", "Forward", "New", "Rewrite", "new_constant"),
    "view.exports.notebook": ("show",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
