"""Running the subject of a case in TensorFlow itself."""

import numpy as np
import tensorflow as tf

from graphviz_core.dialects.tensorflow.files.protos.graphs import write_graphdef
from tests.dialects.tensorflow.ops.table import SUBJECT

REFUSALS = (tf.errors.OpError, ValueError)
NO_KERNEL = ("No OpKernel was registered", "No registered '")
# What a CPU lacks, another device may have.
NOT_HERE = (*NO_KERNEL, "only supports", "do not yet support", "is not supported", "Signature mismatch")


def subject_of(model):
    graphdef = tf.compat.v1.GraphDef.FromString(write_graphdef(model).SerializeToString())
    with tf.Graph().as_default():
        return tf.import_graph_def(graphdef, return_elements=[SUBJECT], name="")[0]


def run(model):
    """The results of the op's own kernel: nothing is folded or rewritten first."""
    config = tf.compat.v1.ConfigProto()
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    subject = subject_of(model)
    with tf.compat.v1.Session(graph=subject.graph, config=config) as session:
        results, _ = session.run([list(subject.outputs), subject])
    arrays = [np.asarray(result, object if isinstance(result, bytes) else None) for result in results]
    return [array[array.dtype.names[0]] if array.dtype.names else array for array in arrays]  # quantized
