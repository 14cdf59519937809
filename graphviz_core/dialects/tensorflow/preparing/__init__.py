"""From a model as it was saved to the one that people mean: one signature, inlined, perhaps frozen."""
