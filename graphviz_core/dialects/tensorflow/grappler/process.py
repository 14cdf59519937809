"""A script, run in a process of its own: fold the GraphDef in one file with real Grappler.

python process.py BEFORE.pb AFTER.pb default|aggressive FETCH...
"""

import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.python.grappler import tf_optimizer


def main(before: str, after: str, level: str, *fetches: str) -> None:
    v1 = tf.compat.v1
    item = v1.MetaGraphDef()
    item.graph_def.ParseFromString(Path(before).read_bytes())
    item.collection_def["train_op"].node_list.value.extend(fetches)  # where Grappler looks for fetches
    for node in item.graph_def.node:
        if node.op == "Placeholder" and "shape" not in node.attr:
            node.attr["shape"].shape.unknown_rank = True

    config = v1.ConfigProto()
    rewriter = config.graph_options.rewrite_options
    toggles = [
        field.name for field in rewriter.DESCRIPTOR.fields if getattr(field.enum_type, "name", "") == "Toggle"
    ]
    for name in toggles:
        setattr(rewriter, name, rewriter.OFF)
    rewriter.constant_folding = rewriter.AGGRESSIVE if level == "aggressive" else rewriter.ON
    rewriter.memory_optimization = rewriter.NO_MEM_OPT
    rewriter.meta_optimizer_iterations = rewriter.ONE
    rewriter.min_graph_nodes = -1
    rewriter.disable_model_pruning = True
    rewriter.disable_tfg_optimizer = True
    rewriter.fail_on_optimizer_errors = True
    Path(after).write_bytes(tf_optimizer.OptimizeGraph(config, item, verbose=False).SerializeToString())


if __name__ == "__main__":
    main(*sys.argv[1:])
