"""What Grappler's shape inference knows, at each of its levels."""

from dataclasses import replace

from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.dialects.tensorflow.grappler import partial_shapes

GRAPPLER_AGGRESSIVE = Knowledge(
    saved_shapes=False,
    propagation=partial_shapes,
    arithmetic=False,
    looks_inside=False,
    refines=False,
    learns_in_branches=True,
    applies_learning=False,
)
GRAPPLER = replace(GRAPPLER_AGGRESSIVE, declared_inputs=False)
