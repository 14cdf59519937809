"""The ops of TensorFlow that play a part beyond computing."""

from collections.abc import Collection, Mapping

from graphviz_core.dialects.tensorflow.registry import DIRECT_CALL, declarations
from graphviz_core.ops.declaration import Op
from graphviz_core.ops.traits import Traits

PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2"})
INPUT_OPS = PLACEHOLDERS | {"PlaceholderWithDefault", "_Arg"}
VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})
ASSIGNS = frozenset({"Assign", "AssignVariableOp"})
SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
MERGES = frozenset({"Merge", "RefMerge"})
ENTERS = frozenset({"Enter", "RefEnter"})
EXITS = frozenset({"Exit", "RefExit"})
NEXT_ITERATIONS = frozenset({"NextIteration", "RefNextIteration"})
WHILE_OPS = ("While", "StatelessWhile", "_While")

OPS_BY_TRAIT: Mapping[str, Collection[str]] = {
    "constant": ["Const"],
    "input": INPUT_OPS,
    "has_default": ["PlaceholderWithDefault"],
    "argument": ["_Arg"],
    "result": ["_Retval"],
    "streams": [
        "IteratorGetNext",
        "IteratorGetNextSync",
        "QueueDequeueV2",
        "QueueDequeueManyV2",
        "QueueDequeueUpToV2",
    ],
    "variable": VARIABLES,
    "temporary": ["TemporaryVariable"],
    "gives_handle": ["VarHandleOp"],
    "reads_variable": ["ReadVariableOp"],
    "gathers_variable": ["ResourceGather", "ResourceGatherNd"],
    "assigns": ASSIGNS,
    "identity": ["Identity"],
    "identity_of_each": ["IdentityN"],
    "hands_on": [
        *("Cast", "ConcatV2", "Concat", "Pack", "Split", "Pad", "PadV2", "Unique", "GatherNd"),
        *("Select", "SelectV2", "Minimum", "Maximum", "ClipByValue", "Switch", "Merge", "Enter"),
    ],
    "reads_only_shape": ["Shape", "ShapeN", "Size", "Rank", "VariableShape", "ZerosLike", "OnesLike"],
    "switch": SWITCHES,
    "merge": MERGES,
    "enter": ENTERS,
    "exit": EXITS,
    "next_iteration": NEXT_ITERATIONS,
    "loop_condition": ["LoopCond"],
    "trigger": ["ControlTrigger"],
    "call": ["PartitionedCall", "StatefulPartitionedCall", DIRECT_CALL],
    "remote_call": ["RemoteCall", "BatchFunction"],
    "choice": ["If", "StatelessIf", "_If", "Case", "StatelessCase"],
    "loop": WHILE_OPS,
}


def traits_of(op: str) -> Traits:
    family = declarations().get(op, Op).family
    return Traits(family, **{trait: op in ops for trait, ops in OPS_BY_TRAIT.items()})
