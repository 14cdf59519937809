"""Running a model unoptimized in ONNX Runtime, or optimizing it. Only `running/child.py` runs this file."""

import os
import re
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

Answer = tuple[dict[str, Any], dict[str, Any]]

NOT_THE_GRAPHS_FAULT = re.compile(
    "NOT_IMPLEMENTED|Failed to allocate|bad_alloc|Unsupported model IR version|official released"
    "|No corresponding Numpy type|can't be converted to MLDataType|is not a registered function/op"
)

onnxruntime.disable_telemetry_events()


class Program:
    def __init__(self, path: str, inputs: dict[str, str], outputs: dict[str, str], is_random: bool) -> None:
        self.path, self.inputs, self.outputs, self.is_random = path, inputs, outputs, is_random
        self.refusal: tuple[str, ...] | None = None
        try:
            self.session = self._session()
        except Exception as error:  # its errors have no base class of their own
            self.refusal = _failure(error, "invalid")

    def run(self, feeds: dict[str, Any], seconds: float) -> Answer:
        if self.refusal:
            return dict.fromkeys(self.outputs, self.refusal), {}
        is_spent = self.is_random or self.session is None  # a new session starts from the seeds again
        session = self._session() if is_spent else self.session
        try:
            values = self._run(session, feeds, seconds)
        except Exception as error:
            return dict.fromkeys(self.outputs, _failure(error, "rejected")), {}
        return dict(zip(self.outputs, map(_plain, values), strict=True)), {}

    def profile(self, feeds: dict[str, Any], seconds: float, rounds: Iterable[None]) -> Any:
        if self.refusal:
            return self.refusal
        self.session = None  # so that the weights are held only once
        try:
            session = self._session(is_profiled=True)
            for _ in rounds:
                self._run(session, feeds, seconds)
        except Exception as error:
            return _failure(error, "rejected")
        return [onnxruntime.__version__, Path(session.end_profiling()).read_bytes()]

    def _run(self, session: Any, feeds: dict[str, Any], seconds: float) -> Any:
        options = onnxruntime.RunOptions()
        deadline = threading.Timer(seconds, setattr, (options, "terminate", True))
        deadline.start()
        try:
            given = {self.inputs[name]: _for_the_runtime(array) for name, array in feeds.items()}
            return session.run(list(self.outputs.values()), given, options)
        finally:
            deadline.cancel()

    def _session(self, *, is_profiled: bool = False) -> Any:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = is_profiled, self.path
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The plan reuses buffers by the sizes' names, which a file need not keep true.
        options.enable_mem_reuse = options.enable_mem_pattern = False
        return onnxruntime.InferenceSession(
            self.path, options, ["CPUExecutionProvider"], enable_fallback=False
        )


load = Program


def optimize(path: str, target: str, log: str, data_file: str, level: str, disabled: list[str]) -> str | None:
    """Save the optimized model, or say why not. The log is a file, so that it outlasts a crash."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(
        onnxruntime.GraphOptimizationLevel, f"ORT_ENABLE_{level.upper()}"
    )
    options.log_severity_level, options.intra_op_num_threads = 1, 1
    options.optimized_model_filepath = target
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", data_file)
    options.add_session_config_entry("session.disable_prepacking", "1")  # nothing will be run
    with Path(log).open("wb") as file:
        os.dup2(file.fileno(), 2)
    try:
        onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], enable_fallback=False, disabled_optimizers=set(disabled)
        )
    except Exception as error:
        return _failure(error, "invalid")[-1]
    return None


def _for_the_runtime(array: Any) -> Any:
    if not array.dtype.hasobject:
        return np.array(array, order="C")
    return np.array([text.decode(errors="replace") for text in array.flat], object).reshape(array.shape)


def _plain(value: Any) -> Any:
    """An array with bytes for its strings, or a flat list of those that a container holds."""
    if value is None:
        return []
    if isinstance(value, dict):
        return [_plain(np.array(list(part))) for part in (value.keys(), value.values())]
    if isinstance(value, list):
        return [
            array for each in map(_plain, value) for array in (each if isinstance(each, list) else [each])
        ]
    if value.dtype.kind in "OU":
        return np.array([str(text).encode() for text in value.flat], object).reshape(value.shape)
    return value


def _failure(error: Exception, kind: str) -> tuple[str, ...]:
    message = " ".join(str(error).split())
    if "terminate flag" in message:
        return "unable", "", "the run took too long"
    node = re.search(r"Name:'(.*?)' Status Message|Node \((.+?)\) Op", message)
    reason = re.split(r"Status Message: |\.onnx failed: ?|^\[ONNXRuntimeError\] : \d+ : \w+ : ", message)[-1]
    # A failed check begins with its place in the runtime's source, and the signature of the function.
    reason = re.sub(
        r"^\S+\.(cc|h):\d+ (.*?\)(?: const)?(?: \[with .*?\])? (?=[A-Z]|.* was false)|\S+ )", "", reason
    )
    reason = reason.rpartition(" was false. ")[2] or reason
    is_unable = NOT_THE_GRAPHS_FAULT.search(message) or isinstance(error, MemoryError)
    return "unable" if is_unable else kind, (node[1] or node[2] or "") if node else "", reason
