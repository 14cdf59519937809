"""Running a program in real TensorFlow, with its optimizers off.

It runs in a process of its own, so that a crash or an endless loop is a finding and no more.
"""

import pickle
import subprocess
import threading
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from graphviz_core.analysis.interpreter.execution import DEAD, Failure, Token
from graphviz_core.dialects.saving import serialize
from graphviz_core.explain.against_grappler import tensorflow_command, tensorflow_environment
from graphviz_core.explain.verify.engines import Outcome
from graphviz_core.explain.verify.programs import Program
from graphviz_core.ir.calls import users
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ir.wording import clipped

SCRIPT = Path(__file__).with_name("process.py")
SLOTS = 2  # programs that stay loaded: the first graph, and the one that it is compared with
SECONDS_TO_LOAD = 300
SECONDS_OF_GRACE = 30  # TensorFlow keeps a time limit only between kernels


class TensorFlowEngine:
    name: ClassVar[str] = "tensorflow"

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._loaded: dict[Program, int] = {}  # the slot of each in that process, the last used last

    def load(self, program: Program) -> None:
        with suppress(FoldlensError):  # the run meets the same trouble, and reports it
            if program.reachable:
                self._slot_of(program)

    def run(self, program: Program, feeds: Mapping[str, Tensor], seconds: float) -> Outcome:
        tokens: dict[Ref, Token] = {}
        written: dict[str, Array] = {}
        try:
            if program.reachable:
                request = "run", self._slot_of(program), _arrays(program.own(feeds), program), seconds
                answers, written = self._ask(seconds + SECONDS_OF_GRACE, *request)
                tokens = {ref: _token(program, ref, answers[str(ref)]) for ref in program.reachable}
        except FoldlensError as trouble:
            tokens = {ref: Failure(ref.node, str(trouble), is_rejection=False) for ref in program.reachable}
        return Outcome(
            {name: program.stopped.get(ref.node) or tokens[ref] for name, ref in program.results.items()},
            {name: Tensor.of(array, program.variables[name].dtype) for name, array in written.items()},
        )

    def blocked(self, program: Program) -> Collection[str]:
        return program.obstacles

    def close(self) -> None:
        if process := self._process:
            self._process, self._loaded = None, {}
            process.kill()
            with suppress(OSError):  # what was left in the pipe cannot be sent any more
                process.communicate()

    def _slot_of(self, program: Program) -> int:
        slot = self._loaded.pop(program, None)
        if slot is None:
            is_full = len(self._loaded) == SLOTS
            slot = self._loaded.pop(next(iter(self._loaded))) if is_full else len(self._loaded)
            graph = serialize(_for_tensorflow(program.model, program.needed), "graph.pb")
            tensors = list(map(str, program.reachable))
            self._ask(SECONDS_TO_LOAD, "load", slot, graph, _arrays(program.variables, program), tensors)
        self._loaded[program] = slot
        return slot

    def _ask(self, seconds: float, *request: object) -> Any:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        deadline = threading.Timer(seconds, process.kill)
        deadline.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            raise FoldlensError("TensorFlow crashed, or gave no answer in time") from None
        finally:
            deadline.cancel()


def _start() -> subprocess.Popen[bytes]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    return subprocess.Popen(
        tensorflow_command(SCRIPT), stdin=pipe, stdout=pipe, stderr=nowhere, env=tensorflow_environment()
    )


def _arrays(tensors: Mapping[str, Tensor], program: Program) -> dict[str, Array]:
    return {name: value.array for name, value in tensors.items() if name in program.needed}


def _token(program: Program, ref: Ref, answer: Any) -> Token:
    match answer:
        case ("dead",):
            return DEAD
        case ("rejected" | "unable" as kind, node, message):
            return Failure(node or ref.node, f"TensorFlow says: {clipped(message)}", kind == "rejected")
    return Tensor.of(answer, program.opset.output_dtypes(program.model.main[ref.node])[ref.port])


def _for_tensorflow(model: Model, needed: Collection[str]) -> Model:
    main = Graph.of(_on_the_cpu(node) for node in model.main if node.name in needed)
    library = {name: model.functions[name] for name in users(main, model.functions)}
    bodies = {name: Graph.of(map(_on_the_cpu, function.body)) for name, function in library.items()}
    return replace(
        model, main=main, functions={name: replace(library[name], body=bodies[name]) for name in library}
    )


def _on_the_cpu(node: Node) -> Node:
    """With no hints, which may be stale or call for a compiler, and with a random op seeded by its name."""
    attrs = {name: value for name, value in node.attrs.items() if not name.startswith("_")}
    if (attrs.get("seed"), attrs.get("seed2")) == (0, 0):
        attrs |= {"seed": 1, "seed2": zlib.crc32(node.name.encode(errors="surrogateescape"))}
    return replace(node, attrs=attrs, device="")
