"""Loading a GraphDef into TensorFlow, and running it unoptimized. Only `running/child.py` runs this file."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1

Answer = tuple[dict[str, Any], dict[str, Any]]

CONFIG = v1.ConfigProto(inter_op_parallelism_threads=1)  # so that a race ends the same way on every run
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
CONFIG.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0

NOT_THE_GRAPHS_FAULT = (
    tf.errors.DeadlineExceededError,
    tf.errors.InternalError,
    tf.errors.NotFoundError,
    tf.errors.ResourceExhaustedError,
    tf.errors.UnimplementedError,
)


class Program:
    def __init__(self, encoded: bytes, variables: dict[str, Any], tensors: list[str]) -> None:
        proto = v1.GraphDef.FromString(encoded)
        nodes = _nodes_of(proto)
        for node in nodes:
            if node.op in ("PartitionedCall", "StatefulPartitionedCall"):  # a call optimizes its function
                node.attr["config"].s = node.attr["executor_type"].s = b""
                node.attr["config_proto"].s = CONFIG.SerializeToString()
        self.draws_random_numbers = any("seed2" in node.attr for node in nodes)
        self.variables, self.tensors = variables, tensors
        self.initial_values: dict[Any, Any] = {}
        self.reads: dict[str, Any] = {}
        self.resets: list[Any] = []
        with tf.Graph().as_default() as self.graph:
            tf.graph_util.import_graph_def(proto, name="")
            for name in variables:
                self._add_reset_and_read(name)
        self.runtime = v1.Session(graph=self.graph, config=CONFIG)

    def run(self, feeds: dict[str, Any], seconds: float) -> Answer:
        """One tensor that fails spoils a whole run, so then each is tried on its own."""
        results = self._run(self.tensors, feeds, seconds)
        if isinstance(failure := results[self.tensors[0]], tuple):
            if failure[0] == "unable" or len(results) == 1:
                return results, {}
            for tensor in self.tensors:
                results |= self._run([tensor], feeds, seconds)
            good = [tensor for tensor, result in results.items() if not isinstance(result, tuple)]
            results |= self._run(good, feeds, seconds)
        now = {name: _plain(value) for name, value in self.runtime.run(self.reads).items()}
        return results, {
            name: value for name, value in now.items() if not _is_same(value, self.variables[name])
        }

    def profile(self, feeds: dict[str, Any], seconds: float, rounds: Iterable[None]) -> Any:
        """A loop's body is timed only if the loop is lowered, as it is in a graph that TensorFlow made."""
        proto = self.graph.as_graph_def()
        for node in _nodes_of(proto):
            if node.op.removeprefix("Stateless") in ("While", "If", "Case"):
                node.attr["_lower_using_switch_merge"].b = True
        options = v1.RunOptions(timeout_in_ms=round(seconds * 1000), trace_level=v1.RunOptions.SOFTWARE_TRACE)
        answer = [tf.__version__]
        try:
            with tf.Graph().as_default(), v1.Session(config=CONFIG) as runtime:
                tf.graph_util.import_graph_def(proto, name="")
                initial_values = {tensor.name: value for tensor, value in self.initial_values.items()}
                runtime.run([reset.name for reset in self.resets], initial_values)
                # Nodes are run and nothing is fetched, since a branch may leave a tensor dead.
                targets = sorted({tensor.rpartition(":")[0] for tensor in self.tensors} - feeds.keys())
                for _ in rounds:
                    metadata = v1.RunMetadata()
                    runtime.run(
                        targets, {f"{name}:0": value for name, value in feeds.items()}, options, metadata
                    )
                    answer.append(metadata.SerializeToString())
        except (tf.errors.OpError, ValueError) as error:
            return _failure(error)
        return answer

    def _run(self, tensors: list[str], feeds: dict[str, Any], seconds: float) -> dict[str, Any]:
        if self.draws_random_numbers:
            self.runtime.close()
            self.runtime = v1.Session(graph=self.graph, config=CONFIG)
        options = v1.RunOptions(timeout_in_ms=round(seconds * 1000))
        try:
            self.runtime.run(self.resets, self.initial_values)
            arrays = self.runtime.run(tensors, {f"{name}:0": value for name, value in feeds.items()}, options)
        except (tf.errors.OpError, ValueError) as error:
            return dict.fromkeys(tensors, _failure(error))
        return dict(zip(tensors, map(_plain, arrays), strict=True))

    def _add_reset_and_read(self, name: str) -> None:
        variable = self.graph.get_operation_by_name(name)
        dtype, handle = variable.get_attr("dtype"), variable.outputs[0]
        value = v1.placeholder(dtype)
        self.initial_values[value] = self.variables[name]
        # An update works in place, and must not get hold of the buffer that was fed.
        copy = tf.raw_ops.DeepCopy(x=value)
        if variable.type == "VarHandleOp":
            self.resets.append(tf.raw_ops.AssignVariableOp(resource=handle, value=copy))
            self.reads[name] = tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype)
        else:
            self.resets.append(tf.raw_ops.Assign(ref=handle, value=copy, validate_shape=False).op)
            self.reads[name] = tf.identity(handle)


class Refused:
    """Stands for a program that TensorFlow would not load."""

    def __init__(self, error: Exception, tensors: list[str]) -> None:
        self.results = dict.fromkeys(tensors, _failure(error))

    def run(self, feeds: dict[str, Any], seconds: float) -> Answer:
        return self.results, {}

    def profile(self, feeds: dict[str, Any], seconds: float, rounds: Iterable[None]) -> Any:
        return next(iter(self.results.values()))


def _nodes_of(proto: Any) -> list[Any]:
    return [*proto.node, *(node for function in proto.library.function for node in function.node_def)]


def _plain(value: Any) -> Any:
    """A string scalar comes as bytes, and a quantized tensor as records of one field."""
    array = np.array(value, object if isinstance(value, bytes) else None)
    return array[array.dtype.names[0]] if array.dtype.names else array


def _is_same(a: Any, b: Any) -> bool:
    return bool(a.shape == b.shape and (np.all(a == b) or a.tobytes() == b.tobytes()))


def _failure(error: Exception) -> tuple[str, ...]:
    message = error.message if isinstance(error, tf.errors.OpError) else str(error)
    message = message.removeprefix("Graph execution error:")
    if re.search(r"Retval\[\d+\] does not have value", message):
        return ("dead",)
    nodes = re.findall(r"\[\[\{\{node (.+?)\}\}\]\]", message)
    # The cause is the line before the node is named. What comes earlier is Python's stack.
    lines = re.split(r"\s*\[\[\{\{", message)[0].strip().splitlines() or [type(error).__name__]
    is_unable = isinstance(error, NOT_THE_GRAPHS_FAULT) or "No OpKernel" in message
    return "unable" if is_unable else "rejected", nodes[0] if nodes else "", lines[-1 if nodes else 0]


def load(encoded: bytes, variables: dict[str, Any], tensors: list[str]) -> Program | Refused:
    try:
        return Program(encoded, variables, tensors)
    except (tf.errors.OpError, ValueError, TypeError) as error:
        return Refused(error, tensors)
