"""Grappler's passes in the order in which it runs them: what each is for, and how to turn it off."""

from graphviz_core.ir.recordings import RealPass

CLOSING = "functions"  # our name for what Grappler does after its last pass

# With the key for `tf.config.optimizer.set_experimental_options`, where there is one.
PASSES = {
    "model_pruner": (
        "disable_model_pruning",
        "Removes what no result needs, and ops that only pass a value on.",
    ),
    "tfg_optimizer": (None, "Takes the graph through MLIR and back, to sort it and to infer its shapes."),
    "implementation_selector": (
        "implementation_selector",
        "Picks the version of a function that suits the device.",
    ),
    "function_optimizer": (
        "function_optimization",
        "Inlines or specializes calls, and lowers loops and branches to Switch and Merge.",
    ),
    "common_subgraph_elimination": (None, "Merges nodes that do the same to the same inputs."),
    "debug_stripper": ("debug_stripper", "Removes assertions, prints and numeric checks."),
    "constant_folding": (
        "constant_folding",
        "Computes what depends only on constants and known shapes, and drops ops that do nothing.",
    ),
    "shape_optimizer": ("shape_optimization", "Simplifies arithmetic on shapes, such as a product of sizes."),
    "auto_mixed_precision_onednn_float16": (None, "Runs suitable ops in float16 on the CPU."),
    "auto_mixed_precision": ("auto_mixed_precision", "Runs suitable ops with 16-bit floats."),
    "auto_mixed_precision_onednn_bfloat16": (
        "auto_mixed_precision_onednn_bfloat16",
        "Runs suitable ops in bfloat16 on the CPU.",
    ),
    "auto_mixed_precision_cpu": (None, "Imitates a GPU’s 16-bit floats on the CPU."),
    "pin_to_host_optimizer": ("pin_to_host_optimization", "Moves small ops from the GPU to the CPU."),
    "arithmetic_optimizer": (
        "arithmetic_optimization",
        "Rewrites by the laws of algebra, and removes needless reshapes, casts and transposes.",
    ),
    "layout": ("layout_optimizer", "Changes the order of images’ axes to the one that the device prefers."),
    "remapper": ("remapping", "Replaces a pattern of ops by one fused kernel."),
    "loop_optimizer": ("loop_optimization", "Removes branches that never run, and simplifies loops."),
    "dependency_optimizer": (
        "dependency_optimization",
        "Removes control edges that order nothing, and the NoOp and Identity nodes that hold them.",
    ),
    "memory_optimizer": (None, "Reorders or repeats work so that less memory is needed."),
    "autoparallel": (None, "Copies the graph for several devices, and splits the batch."),
    "scoped_allocator_optimizer": (
        "scoped_allocator_optimization",
        "Puts the inputs of like ops in one buffer, so that one op serves for all.",
    ),
}
# The others are set in the `graph_options.rewrite_options` of a session's ConfigProto.
REWRITE_OPTIONS = {
    "tfg_optimizer": "disable_tfg_optimizer = True",
    "common_subgraph_elimination": "common_subgraph_elimination = RewriterConfig.OFF",
    "memory_optimizer": "memory_optimization = RewriterConfig.NO_MEM_OPT",
}


def place_of(name: str) -> int:
    """Grappler runs the passes of plug-ins after its own."""
    return list(PASSES).index(name) if name in PASSES else len(PASSES)


def pass_named(name: str, round_: int) -> RealPass:
    if name == CLOSING:
        return RealPass(
            name, "Optimizes each function that is still called, in a run of its own.", None, round_
        )
    if name not in PASSES:
        caveat = "Its place among the passes is assumed, since foldlens does not know it."
        return RealPass(name, "foldlens does not know this pass.", None, round_, caveat)
    key, purpose = PASSES[name]
    if key:
        switch = f'tf.config.optimizer.set_experimental_options({{"{key}": {key.startswith("disable")}}})'
        return RealPass(name, purpose, switch, round_)
    option = REWRITE_OPTIONS.get(name)
    return RealPass(name, purpose, option and f"config.graph_options.rewrite_options.{option}", round_)
