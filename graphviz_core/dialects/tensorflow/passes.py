"""The profiles for TensorFlow: constant folding as Grappler does it, as it can be done safely, and more."""

from dataclasses import replace

from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.tensorflow import rules
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER, GRAPPLER_AGGRESSIVE
from graphviz_core.dialects.tensorflow.grappler.quirks import AGGRESSIVE_QUIRKS, DEFAULT_QUIRKS
from graphviz_core.dialects.tensorflow.interfaces import HOOKS
from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.passes import Pass, Phase, Profile, Traversal, deploy_profile, with_unlisted
from graphviz_core.rules import shared
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import Rule, rules_in

# The ops that people expect a shared rule to handle, and those with its interface that Grappler passes over.
LOOKALIKES = {
    "div-by-one": ["FloorDiv", "DivNoNan"],
    "trivial-transpose": ["ConjugateTranspose"],
    "zero-pad": ["MirrorPad"],
    "reduce-no-axes": ["EuclideanNorm"],
}
PASSED_OVER = {"merge-transposes": ["Shuffle"], "reduce-single-element": ["Any", "All"]}

RULES = {
    name: HOOKS.adopt(rule, without=PASSED_OVER.get(name, ()), lookalikes=LOOKALIKES.get(name, ()))
    for name, rule in rules_in(shared).items()
} | rules_in(rules)

SHAPES = "static-shape static-shape-n tensor-array-size"
MATERIALIZING = "broadcast-gradient-axes full-reduction-axes fill-to-const like-to-const inferred-value"
EVALUATING = "fold-node fold-multi-output fold-merge"
SIMPLIFYING = """
    single-split trivial-transpose trivial-shuffle trivial-reverse full-slice full-strided-slice unit-tile
    zero-pad empty-squeeze single-pack const-into-loop self-switch reduce-no-axes reduce-single-element
    reduce-unit-dims same-shape-reshape zero-minus mul-by-one add-zero sub-zero div-by-one neutral-broadcast
    or-true mul-by-zero matmul-by-zero zero-over-x forward-zeros div-by-const push-const-down mul-into-conv
    const-past-identity-n group-sum-consts merge-concats group-concat-consts push-bias-down const-case
    const-select idle-variable-update
"""

# `safe` leaves out the rules that are never exact, and those that one of its own does better.
NOT_SAFE = "zero-over-x div-by-const mul-into-conv push-bias-down broadcast-gradient-axes inferred-value"
SAFE_FIRST = "drop-unused-loop drop-idle-control bypass-identity prune-branch const-if"
SAFE_LAST = """
    known-element symbolic-gradient-axes same-symbolic-shape constant-reshape-target merge-reshapes
    merge-transposes
"""

# The later passes of `deploy`
MERGING = """
    drop-gradient-marker same-type-cast bypass-identity-n skip-unread-work bypass-no-op drop-implied-control
    equal-constants common-subexpression reuse-sizes
"""
RESHAPING = """
    collapse-moves sink-transposes sink-reshapes transpose-into-product merge-casts rejoin-split
    drop-empty-parts
"""
FUSING = """
    pad-into-window batch-norm-into-weights scale-into-weights input-scale-into-weights fuse-clamp
    fuse-leaky-relu fuse-softmax fuse-rsqrt fuse-squared-difference merge-scales merge-factor-scales
"""

# Grappler looks for the marks only when it evaluates or simplifies a node.
IGNORE_TPU_MARKS = {
    "static-shape",
    "static-shape-n",
    "tensor-array-size",
    "broadcast-gradient-axes",
    "full-reduction-axes",
    "fill-to-const",
    "like-to-const",
    "drop-unused",
}


def _require_unmarked(rule: Rule, node: Node, check: Check) -> None:
    """TensorFlow's TPU compiler expects to find the nodes that were marked for it as they were."""
    for name in () if rule.name in IGNORE_TPU_MARKS else node.attrs:
        if "_tpu_" in name:
            check.fail("it is not marked for a TPU", "it has the attribute {name}", name=name)


def _phase(traversal: Traversal, *groups: str, without: str = "") -> Phase:
    names = [name for group in groups for name in group.split() if name not in without.split()]
    return Phase(traversal, tuple(RULES[name] for name in names))


SAFE_FOLDING = Pass(
    "constant-folding",
    (
        _phase("layer", "drop-unused"),
        _phase(
            "sweep", SAFE_FIRST, SHAPES, MATERIALIZING, EVALUATING, SIMPLIFYING, SAFE_LAST, without=NOT_SAFE
        ),
    ),
    CERTAIN,
    HOOKS,
    prefix="ConstantFolding/",
    anchor_prefix="ConstantFoldingCtrl/",
    guard=_require_unmarked,
    tidies_with=RULES["drop-unused"],
)
AGGRESSIVE_FOLDING = replace(
    SAFE_FOLDING,
    phases=(
        _phase("sweep", SHAPES),
        _phase("sweep", MATERIALIZING),
        _phase("queue", EVALUATING),
        _phase("layer", "drop-unused"),
        _phase("sweep", SIMPLIFYING),
    ),
    knowledge=GRAPPLER_AGGRESSIVE,
    infers_once=True,
    quirks=AGGRESSIVE_QUIRKS,
    tidies_with=None,
)
DEFAULT_FOLDING = replace(
    AGGRESSIVE_FOLDING.without(["zero-over-x"]), knowledge=GRAPPLER, quirks=DEFAULT_QUIRKS
)

PROFILES = with_unlisted(
    RULES.values(),
    Profile("safe", "Uses all that can be inferred, and keeps every value.", (SAFE_FOLDING,), exact=True),
    deploy_profile(SAFE_FOLDING, RULES, merging=MERGING, reshaping=RESHAPING, fusing=FUSING),
    Profile(
        "grappler",
        "What TensorFlow’s constant folding does at its default level.",
        (DEFAULT_FOLDING,),
        exact=False,
        imitates="Grappler",
    ),
    Profile(
        "aggressive",
        "What TensorFlow’s constant folding does at its aggressive level.",
        (AGGRESSIVE_FOLDING,),
        exact=False,
        imitates="Grappler",
    ),
)
