"""Running real Grappler on a GraphDef. Each function gives the new one, or the reason why there is none.

`running/child.py` runs this file. To be timed, it is also a script that folds constants:

    python process.py BEFORE.pb AFTER.pb default|aggressive FETCH...
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.grappler import tf_optimizer

v1 = tf.compat.v1

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"


def fold_constants(encoded: bytes, fetches: Sequence[str], level: str) -> bytes | str:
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
    return _optimize(v1.GraphDef.FromString(encoded), fetches, config)


def run_every_pass(encoded: bytes, fetches: Sequence[str]) -> bytes | str:
    """A session places the nodes first, and the fusions are only for nodes that have a device."""
    graph = v1.GraphDef.FromString(encoded)
    for node in graph.node:
        node.device = CPU
    return _optimize(graph, fetches, v1.ConfigProto())


def _optimize(graph: Any, fetches: Sequence[str], config: Any) -> bytes | str:
    item = v1.MetaGraphDef(graph_def=graph)
    item.collection_def["train_op"].node_list.value.extend(fetches)  # where Grappler looks for fetches
    for node in item.graph_def.node:
        if node.op == "Placeholder" and "shape" not in node.attr:
            node.attr["shape"].shape.unknown_rank = True
    try:
        return bytes(tf_optimizer.OptimizeGraph(config, item, verbose=False).SerializeToString())
    except Exception as error:  # its errors have no base class of their own
        return " ".join(str(error).split()) or type(error).__name__


if __name__ == "__main__":
    folded = fold_constants(Path(sys.argv[1]).read_bytes(), sys.argv[4:], sys.argv[3])
    if isinstance(folded, str):
        sys.exit(folded)
    Path(sys.argv[2]).write_bytes(folded)
