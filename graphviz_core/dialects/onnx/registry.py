"""Where the files of `ops/` declare ONNX's ops, each from the opset since which its meaning holds."""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from graphviz_core.dialects.onnx import ops
from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.ops.declaration import Op, OpClass, Registry
from graphviz_core.ops.traits import Family

_BY_FIRST_OPSET: defaultdict[int, Registry] = defaultdict(Registry)


def op(*names: str, family: Family, since: int = 1) -> Callable[[OpClass], OpClass]:
    return _BY_FIRST_OPSET[since].op(*names, family=family)


def declare(name: str, base: type[Op], *, family: Family, since: int = 1, **members: object) -> None:
    _BY_FIRST_OPSET[since].declare(name, base, family=family, **members)


@cache
def declaration_of(name: str, version: int) -> type[OnnxOp]:
    """Whatever a declaration leaves out falls to `OnnxOp`."""
    _import_families()
    registries = [
        _BY_FIRST_OPSET[since] for since in sorted(_BY_FIRST_OPSET, reverse=True) if since <= version
    ]
    declared = next((each.declared[name] for each in registries if name in each.declared), OnnxOp)
    return declared if issubclass(declared, OnnxOp) else type(declared.__name__, (declared, OnnxOp), {})


@cache
def _import_families() -> None:
    for module in pkgutil.iter_modules(ops.__path__):
        importlib.import_module(f"{ops.__name__}.{module.name}")
