"""The profiles for ONNX."""

from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.onnx.interfaces import HOOKS
from graphviz_core.rewriting.passes import Pass, Profile
from graphviz_core.rules.declaration import Rule

RULES: dict[str, Rule] = {}

SAFE_FOLDING = Pass("constant-folding", (), CERTAIN, HOOKS, prefix="ConstantFolding/")

PROFILES = (
    Profile("safe", "Uses all that can be inferred, and keeps every value.", (SAFE_FOLDING,), exact=True),
)
