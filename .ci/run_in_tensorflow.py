"""Check that TensorFlow runs a folded classifier, and that probabilities come out of the named node."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

graph = tf.compat.v1.GraphDef.FromString(Path(sys.argv[1]).read_bytes())
(image,) = (node for node in graph.node if node.op == "Placeholder")
with tf.Graph().as_default(), tf.compat.v1.Session() as runner:
    tf.import_graph_def(graph, name="")
    shape = [max(dim.size, 1) for dim in image.attr["shape"].shape.dim]
    probabilities = runner.run(f"{sys.argv[2]}:0", {f"{image.name}:0": np.ones(shape)})
np.testing.assert_allclose(probabilities.sum(), 1, rtol=1e-4)
print(f"TensorFlow runs the folded graph of {len(graph.node)} nodes.")
