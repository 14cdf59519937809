"""Settings of the inference engine: how much it is allowed to know."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Knowledge:
    declared_inputs: bool = True  # trust the shape that a placeholder declares
    saved_shapes: bool = True  # fall back on `_output_shapes` where nothing else is known
    certain: bool = False  # know only what holds on every run: whatever is fed, and for empty tensors too
    kernels: bool = True  # run kernels on small tensors; else only a few ops carry values
    approximates: bool = True  # keep a value whose last digits depend on the implementation
    arithmetic: bool = True  # keep formulas over symbols; else each derived size is a new symbol
    looks_inside: bool = True  # into functions, tensor arrays and stacks
    learns_in_branches: bool = False  # from nodes that may never run, which is unsound
    applies_learning: bool = True  # feed what is learned forward; else only unify at the end


EVERYTHING = Knowledge()
CERTAIN = replace(EVERYTHING, saved_shapes=False, certain=True, approximates=False)  # enough to rewrite by

GRAPPLER_AGGRESSIVE = Knowledge(
    saved_shapes=False,
    kernels=False,
    arithmetic=False,
    looks_inside=False,
    learns_in_branches=True,
    applies_learning=False,
)
GRAPPLER = replace(GRAPPLER_AGGRESSIVE, declared_inputs=False)
