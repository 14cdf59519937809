"""A script, run in a process of its own: time some programs in turns, in a runtime with its defaults.

It reads the runtime's name, the programs and the number of rounds as a pickle from standard
input. Its last line of output is JSON: for each program, the seconds of one run in each round.
"""

import json
import math
import pickle
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

Run = Callable[[], object]
Arrays = dict[str, Any]

WARM_UP_RUNS = 3  # the first ones optimize the graph and allocate its buffers
SAMPLE_SECONDS = 0.05  # a short run is repeated for about this long


def in_tensorflow(feeds: Arrays, graph: bytes, variables: Arrays, tensors: list[str]) -> Run:
    import tensorflow as tf

    v1 = tf.compat.v1
    with tf.Graph().as_default() as imported:
        tf.graph_util.import_graph_def(v1.GraphDef.FromString(graph), name="")
        assignments, values = [], {}
        for name, array in variables.items():
            variable = imported.get_operation_by_name(name)
            value = v1.placeholder(variable.get_attr("dtype"))
            values[value], copy = array, tf.raw_ops.DeepCopy(x=value)  # an update works in place
            assignments.append(
                tf.raw_ops.AssignVariableOp(resource=variable.outputs[0], value=copy)
                if variable.type == "VarHandleOp"
                else tf.raw_ops.Assign(ref=variable.outputs[0], value=copy, validate_shape=False)
            )
    session = v1.Session(graph=imported)
    session.run(assignments, values)
    call = session.make_callable(tensors, [f"{name}:0" for name in feeds])
    return lambda: call(*feeds.values())


def in_onnxruntime(feeds: Arrays, path: str, inputs: dict[str, str], outputs: dict[str, str], _: bool) -> Run:
    import numpy as np
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Or else the idle threads of one session would take cores from the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    given = {
        inputs[name]: array.astype(bytes).astype(str) if array.dtype.hasobject else np.array(array, order="C")
        for name, array in feeds.items()
    }
    return lambda: session.run(list(outputs.values()), given)


def time_in_turns(runs: Sequence[Run], rounds: int) -> list[list[float]]:
    """The order rotates, so that none of them always goes first."""
    warm = [min(_seconds(run, 1) for _ in range(WARM_UP_RUNS)) for run in runs]
    count = math.ceil(SAMPLE_SECONDS / max(warm))
    samples: list[list[float]] = [[] for _ in runs]
    for start in range(rounds):
        for index in ((start + offset) % len(runs) for offset in range(len(runs))):
            samples[index].append(_seconds(runs[index], count))
    return samples


def _seconds(run: Run, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        run()
    return (time.perf_counter() - start) / count


if __name__ == "__main__":
    runtime, programs, round_count = pickle.load(sys.stdin.buffer)
    loaders: dict[str, Callable[..., Run]] = {"tensorflow": in_tensorflow, "onnxruntime": in_onnxruntime}
    print(json.dumps(time_in_turns([loaders[runtime](*program) for program in programs], round_count)))
