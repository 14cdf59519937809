"""Where the files of `ops/` declare TensorFlow's ops."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from graphviz_core.dialects.tensorflow import ops
from graphviz_core.ops.declaration import Op, Registry

DIRECT_CALL = "(function)"  # the declaration for a node whose op is the name of a function

_REGISTRY = Registry()
op, declare = _REGISTRY.op, _REGISTRY.declare


@cache
def declarations() -> Mapping[str, type[Op]]:
    for module in pkgutil.iter_modules(ops.__path__):
        importlib.import_module(f"{ops.__name__}.{module.name}")
    return _REGISTRY.declared
