"""The profiles for ONNX."""

from dataclasses import replace

from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.onnx import fusing_interfaces, rules
from graphviz_core.dialects.onnx.deploy import fusing, merging, reshaping
from graphviz_core.dialects.onnx.interfaces import IMPLEMENTATIONS, OnnxHooks
from graphviz_core.dialects.onnx.rules.examples import EXAMPLES
from graphviz_core.rewriting.passes import Pass, Phase, Profile, deploy_profile
from graphviz_core.rules import shared
from graphviz_core.rules.declaration import Rule, as_graph, rules_in

HOOKS = OnnxHooks([*IMPLEMENTATIONS, *fusing_interfaces.IMPLEMENTATIONS], fusing_interfaces.BUILDERS)

# The ops that people expect a shared rule to handle.
LOOKALIKES = {
    "reduce-no-axes": ["ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare"]
}


def _adopted(rule: Rule) -> Rule:
    """It needs no caution but that of rounding, since it fires only where it is exact."""
    graph, *fillings = (EXAMPLES | merging.EXAMPLES | reshaping.EXAMPLES | fusing.EXAMPLES)[rule.name]
    example, near_miss = (as_graph(graph.format(filling), HOOKS.dialect) for filling in fillings)
    adopted = HOOKS.adopt(rule, lookalikes=LOOKALIKES.get(rule.name, ()))
    return replace(
        adopted, example=example, near_miss=near_miss, caution=rule.caution if rule.rounds else None
    )


RULES = {name: _adopted(rule) for name, rule in rules_in(shared).items()} | rules_in(rules)

# At each node, the first that matches fires.
FOLDING = """
    bypass-identity const-if static-shape fold-node fold-multi-output fold-loop name-output
    inference-dropout same-type-cast known-cast-type single-operand single-split trivial-transpose full-slice
    unit-tile zero-pad empty-squeeze reduce-no-axes reduce-single-element reduce-unit-dims same-shape-reshape
    zero-minus mul-by-one add-zero sub-zero div-by-one neutral-broadcast or-true mul-by-zero push-const-down
    merge-concats const-select known-element same-symbolic-shape constant-reshape-target copy-reshape-sizes
    merge-reshapes merge-transposes pick-sizes merge-unsqueezes merge-into-reshape split-without-sequence
    zero-initial-state
"""

SAFE_FOLDING = Pass(
    "constant-folding",
    (Phase("layer", (RULES["drop-unused"],)), Phase("sweep", tuple(RULES[name] for name in FOLDING.split()))),
    CERTAIN,
    HOOKS,
    prefix="ConstantFolding/",
    sees_passed_constants=True,
    tidies_with=RULES["drop-unused"],
)

PROFILES = (
    Profile("safe", "Uses all that can be inferred, and keeps every value.", (SAFE_FOLDING,), exact=True),
    deploy_profile(
        SAFE_FOLDING, RULES, merging=merging.RULES, reshaping=reshaping.RULES, fusing=fusing.RULES
    ),
)
