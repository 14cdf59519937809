"""The pass that makes one node of several in a row."""

RULES = """
    pad-into-window batch-norm-into-weights scale-into-weights input-scale-into-weights fuse-clamp
    fuse-leaky-relu fuse-softmax fuse-rsqrt fuse-squared-difference merge-scales merge-factor-scales
"""
