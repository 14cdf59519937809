"""The pass that shortens the ways in which elements are moved and sizes are computed."""

RULES = """
    collapse-moves sink-transposes sink-reshapes transpose-into-product merge-casts rejoin-split
    drop-empty-parts
"""
