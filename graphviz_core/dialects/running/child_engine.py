"""Running programs in a real runtime, which is in a process of its own."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from graphviz_core.analysis.interpreter.execution import DEAD, Failure, Token
from graphviz_core.dialects.running.child_process import ChildProcess
from graphviz_core.dialects.running.engine import Outcome
from graphviz_core.dialects.running.kernels import Run
from graphviz_core.dialects.running.program import Program
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ir.wording import clipped

SLOTS = 2  # programs that stay loaded: the first graph, and the one that it is compared with
SECONDS_TO_LOAD = 300
SECONDS_OF_GRACE = 30  # a runtime keeps a time limit only between kernels


class ChildEngine(ABC):
    name: ClassVar[str]
    description: ClassVar[str]
    title: ClassVar[str]  # of the runtime
    loader: ClassVar[Path]  # for `child.py`
    environment: ClassVar[Mapping[str, str]] = {}  # beside this process's own

    def __init__(self) -> None:
        self._child = ChildProcess(self.title, self.loader, self.environment)
        self._loaded: dict[Program, int] = {}  # the slot of each in that process, the last used last

    @abstractmethod
    def encode(self, program: Program, slot: int) -> tuple[object, ...]:
        """The arguments for the loader. Raises `FoldlensError`."""

    def decode(self, answer: Any, dtype: DType) -> Tensor:
        return Tensor.of(answer, dtype)

    def load(self, program: Program) -> None:
        with suppress(FoldlensError):  # the run meets the same trouble, and reports it
            if program.reachable:
                self._slot_of(program)

    def run(self, program: Program, feeds: Mapping[str, Tensor], seconds: float) -> Outcome:
        tokens: dict[Ref, Token] = {}
        written: dict[str, Array] = {}
        try:
            if program.reachable:
                request = "run", self._slot_of(program), needed_arrays(program.own(feeds), program), seconds
                answers, written = self._ask(seconds + SECONDS_OF_GRACE, *request)
                tokens = {ref: self._token(program, ref, answers[str(ref)]) for ref in program.reachable}
        except FoldlensError as trouble:
            tokens = {ref: Failure(ref.node, str(trouble), is_rejection=False) for ref in program.reachable}
        return Outcome(
            {name: program.stopped.get(ref.node) or tokens[ref] for name, ref in program.results.items()},
            {name: Tensor.of(array, program.variables[name].dtype) for name, array in written.items()},
        )

    @abstractmethod
    def read_profiles(self, program: Program, slot: int, profiles: list[bytes]) -> list[Run]: ...

    def profile(
        self, program: Program, feeds: Mapping[str, Tensor], seconds: float
    ) -> tuple[str, list[Run]] | Failure:
        """The runtime's version, and the kernels of several runs, each of which may take `seconds`."""
        try:
            slot, arrays = self._slot_of(program), needed_arrays(program.own(feeds), program)
            answer = self._ask(SECONDS_TO_LOAD + 3 * seconds, "profile", slot, arrays, seconds)
        except FoldlensError as trouble:
            return Failure("", str(trouble), is_rejection=False)
        if isinstance(answer, tuple):
            failure = self._token(program, program.reachable[0], answer)
            return (
                failure if isinstance(failure, Failure) else Failure("", "A result is in an untaken branch")
            )
        return answer[0], self.read_profiles(program, slot, answer[1:])

    def blocked(self, program: Program) -> Collection[str]:
        return program.obstacles

    def close(self) -> None:
        self._child.close()
        self._loaded = {}

    def _slot_of(self, program: Program) -> int:
        slot = self._loaded.pop(program, None)
        if slot is None:
            if len(self._loaded) == SLOTS:
                del self._loaded[next(iter(self._loaded))]
            slot = min(set(range(SLOTS)) - set(self._loaded.values()))
            self._ask(SECONDS_TO_LOAD, "load", slot, *self.encode(program, slot))
        self._loaded[program] = slot
        return slot

    def _ask(self, seconds: float, *request: object) -> Any:
        try:
            return self._child.ask(seconds, *request)
        except FoldlensError:
            self.close()
            raise

    def _token(self, program: Program, ref: Ref, answer: Any) -> Token:
        match answer if isinstance(answer, tuple) else None:
            case ("dead",):
                return DEAD
            case ("rejected" | "invalid" | "unable" as kind, node, message):
                reason = f"{self.title} says: {clipped(message)}"
                return Failure(node or ref.node, reason, kind != "unable", blames_inputs=kind != "invalid")
        return self.decode(answer, program.opset.output_dtypes(program.model.main[ref.node])[ref.port])


def needed_arrays(tensors: Mapping[str, Tensor], program: Program) -> dict[str, Array]:
    return {name: value.array for name, value in tensors.items() if name in program.needed}
