"""The engine that is always there: foldlens's own kernels."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from graphviz_core.analysis.interpreter.execution import DEAD, Failure, Token, cannot_run, run
from graphviz_core.dialects.running.engine import Outcome
from graphviz_core.dialects.running.program import Program
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor


class Interpreter:
    name: ClassVar[str] = "foldlens"
    description: ClassVar[str] = "foldlens’s own kernels"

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
