"""What runs a program, and what a run gives."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar, Protocol

from graphviz_core.analysis.interpreter.execution import Failure, Token
from graphviz_core.dialects.running.program import Program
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
    description: ClassVar[str]  # it ends the sentence "Both graphs were run by"

    def run(self, program: Program, feeds: Mapping[str, Tensor], seconds: float) -> Outcome:
        """Every run starts from the same variables, and draws the same random numbers."""

    def load(self, program: Program) -> None:
        """Do beforehand what the first run would have to, so that the time of a run can be told."""

    def blocked(self, program: Program) -> Collection[str]:
        """The nodes that this engine cannot run."""

    def close(self) -> None: ...
