"""A run of rewrites, told step by step and in sum."""
