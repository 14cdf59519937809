"""Shape inference: a fact about every tensor, with open sizes as formulas."""
