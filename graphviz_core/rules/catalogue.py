"""All the rules that foldlens ships, found in the files of `families`."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from graphviz_core.dialects.tensorflow import rules as families
from graphviz_core.rules.declaration import Rule


@cache
def built_in_rules() -> Mapping[str, Rule]:
    modules = [
        importlib.import_module(f"{families.__name__}.{module.name}")
        for module in pkgutil.iter_modules(families.__path__)
    ]
    return {rule.name: rule for module in modules for rule in vars(module).values() if isinstance(rule, Rule)}
