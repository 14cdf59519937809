"""What runs a program: TensorFlow where it is installed, and foldlens's own kernels everywhere."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar, Protocol

from graphviz_core.analysis.interpreter.execution import DEAD, Failure, Token, cannot_run, run
from graphviz_core.explain.verify.programs import Program
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor


@dataclass(frozen=True)
class Outcome:
    """What one run gave."""

    results: dict[Ref, Token]  # as `Program.results` names them
    written: dict[str, Tensor]  # the variables that changed, afterwards

    @property
    def failures(self) -> list[Failure]:
        return [result for result in self.results.values() if isinstance(result, Failure)]


class Engine(Protocol):
    name: ClassVar[str]

    def run(self, program: Program, feeds: Mapping[str, Tensor], seconds: float) -> Outcome:
        """Every run starts from the same variables, and draws the same random numbers."""

    def load(self, program: Program) -> None:
        """Do beforehand what the first run would have to, so that the time of a run can be told."""

    def blocked(self, program: Program) -> Collection[str]:
        """The nodes that this engine cannot run."""

    def close(self) -> None: ...


class Interpreter:
    name: ClassVar[str] = "foldlens"

    def run(self, program: Program, feeds: Mapping[str, Tensor], seconds: float) -> Outcome:
        fetches = [ref.node for ref in program.results.values()]
        ran = run(program.model, program.own(feeds), fetches, program.variables, seconds)

        def result(ref: Ref) -> Token:
            if failure := ran.failures.get(ref):
                return program.stopped.get(ref.node, failure) if failure.node in program.stopped else failure
            lost = Failure(ref.node, "it has no value outside its loop", is_rejection=False)
            return DEAD if ref in ran.dead else ran.values.get(ref, lost)

        return Outcome({name: result(ref) for name, ref in program.results.items()}, ran.written)

    def blocked(self, program: Program) -> Collection[str]:
        lacking = program.blocked_by(lambda node: node.op if cannot_run(node, program.opset) else None)
        return lacking.keys() | program.obstacles.keys()

    def load(self, program: Program) -> None:
        pass

    def close(self) -> None:
        pass
