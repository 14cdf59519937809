"""The profiles for ONNX."""

from dataclasses import replace

from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.onnx import fusing_interfaces, rules
from graphviz_core.dialects.onnx.interfaces import IMPLEMENTATIONS, OnnxHooks
from graphviz_core.dialects.onnx.rules.examples import EXAMPLES
from graphviz_core.rewriting.passes import Pass, Phase, Profile, deploy_profile, with_unlisted
from graphviz_core.rules import shared
from graphviz_core.rules.declaration import Rule, as_graph, rules_in

HOOKS = OnnxHooks([*IMPLEMENTATIONS, *fusing_interfaces.IMPLEMENTATIONS], fusing_interfaces.BUILDERS)

# The ops that people expect a shared rule to handle.
LOOKALIKES = {
    "reduce-no-axes": ["ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare"]
}


def _adopted(rule: Rule) -> Rule:
    """It needs no caution but that of rounding, since it fires only where it is exact."""
    graph, *fillings = EXAMPLES.get(rule.name, ("{}", rule.example, rule.near_miss))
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

# The later passes of `deploy`
MERGING = "equal-constants common-subexpression reuse-sizes"
RESHAPING = """
    collapse-moves sink-transposes sink-reshapes transpose-into-product merge-casts rejoin-split
    drop-empty-parts slice-one-part slices-to-split merge-slices constant-expand-target
"""
FUSING = """
    pad-into-window batch-norm-into-weights scale-into-weights shift-into-bias input-scale-into-weights
    fuse-gemm fuse-layer-norm fuse-rms-norm fuse-gelu fuse-clamp fuse-hard-sigmoid fuse-hard-swish fuse-mish
    fuse-leaky-relu fuse-prelu fuse-softmax fuse-division merge-scales merge-factor-scales fuse-batch-norm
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

PROFILES = with_unlisted(
    RULES.values(),
    Profile("safe", "Uses all that can be inferred, and keeps every value.", (SAFE_FOLDING,), exact=True),
    deploy_profile(SAFE_FOLDING, RULES, merging=MERGING, reshaping=RESHAPING, fusing=FUSING),
)
