"""Check that TensorFlow runs a folded ResNet-50, and that probabilities come out."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

graph = tf.compat.v1.GraphDef.FromString(Path(sys.argv[1]).read_bytes())
(image,) = (node.name for node in graph.node if node.op == "Placeholder")
with tf.Graph().as_default(), tf.compat.v1.Session() as runner:
    tf.import_graph_def(graph, name="")
    probabilities = runner.run("Identity:0", {f"{image}:0": np.ones([1, 224, 224, 3])})
np.testing.assert_allclose(probabilities.sum(), 1, rtol=1e-4)
print(f"TensorFlow runs the folded graph of {len(graph.node)} nodes.")
