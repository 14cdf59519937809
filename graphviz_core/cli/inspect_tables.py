"""An inspection as tables for a person to read."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rich.text import Text

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.costs.parameters import UNKNOWN_PARAMETERS
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.costs.traffic import is_open
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.cli.layer_table import node_title, print_layers
from graphviz_core.cli.terminal import WIDE, console, print_heading, print_line, print_table, stacked, text
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.wording import (
    UNKNOWN,
    format_bytes,
    format_count,
    format_ops,
    format_seconds,
    format_times,
    only_if,
    plural,
)

AT_LEAST = "≥"
PER_ITERATION = "↻"
COST_COLUMNS = ("Operations", "Bytes", "Time", "Share")
LONGEST_FORMULA = 60
OUTPUTS_SHOWN = 2

Amount = TypeVar("Amount", int, float)


class Report:
    def __init__(self, inspection: Inspection, device: Device, top: int) -> None:
        self.inspection = inspection
        self.graph = inspection.model.main
        self.device = device
        self.top = top
        self.seconds = inspection.totals.seconds(device)

    def print(self, *, every_node: bool) -> None:
        self._summary()
        self._ends()
        print_layers(self.inspection, lambda totals: self._figures(totals)[0], every_layer=every_node)
        if every_node:
            traits = self.inspection.model.opset.traits
            self._nodes("Nodes", [node.name for node in self.graph if not traits(node).implicit])
        else:
            in_all = {name: cost.total for name, cost in self.inspection.costs.items()}
            self._nodes("Costliest nodes", self._costliest(in_all))
        self._ops(self.inspection.by_op)
        self._alive_at_the_peak()
        self._diagnostics(None if every_node else self.top)
        self._legend()

    def _summary(self) -> None:
        model, totals, memory = self.inspection.model, self.inspection.totals, self.inspection.memory
        about = [model.container, *model.dialect.versions(model), plural(totals.nodes, "node")]
        called = sum(node.op in model.functions for node in model.main) or not model.opset.names_values
        about += only_if(
            bool(model.functions), plural(len(model.functions), "function" if called else "subgraph")
        )
        about += [f"signature {model.signature}"] if model.signature else []
        print_line(text(model.name, "bold"), "  ", text(" · ".join(about), "dim"))
        if others := [name for name in model.signatures if name != model.signature]:
            print_line(text(f"--signature opens another: {', '.join(others)}", "dim"))
        print_line()
        ops, moved, seconds = self._figures(totals)
        formula = totals.formula
        is_readable = isinstance(formula, Expr) and len(formula.text) <= LONGEST_FORMULA
        _print_figure("Operations", ops, str(formula) if is_readable else "")
        _print_figure("Bytes moved", moved)
        _print_figure("Time", seconds, f"by the roofline of {self.device}")
        remedy = UNKNOWN_PARAMETERS if totals.unknown_parameters else ""
        _print_figure("Parameters", format_count(totals.known_parameters), remedy)
        peak = _marked(format_bytes, memory.peak_bytes, is_exact=memory.is_exact)
        weights = "constants and initializers" if model.opset.names_values else "constants and variables"
        _print_figure("Peak memory", peak, f"{format_bytes(memory.resident_bytes)} in {weights}")
        if (fetched := self.inspection.fetched).nodes < totals.nodes:
            ops, _, seconds = self._figures(fetched)
            _print_figure("Outputs need", ops, f"{seconds} in {plural(fetched.nodes, 'node')}")
        if totals.unmodelled:
            _print_figure("Not counted", ", ".join(totals.unmodelled))

    def _ends(self) -> None:
        model, known = self.inspection.model, self.inspection.inference
        inputs = [node.output() for node in self.graph if model.opset.traits(node).input]
        for heading, refs in (("Inputs", inputs), ("Outputs", self.inspection.fetched_tensors)):
            rows = [
                (
                    model.interface_name(ref),
                    _shape(known.fact(ref)) if known.outputs[ref.node] else "no value",
                )
                for ref in refs[: self.top]
            ]
            _print_section(heading, ("Name", "Shape"), rows, len(refs) - len(rows))

    def _nodes(self, heading: str, names: Sequence[str]) -> None:
        costs = self.inspection.costs
        columns: tuple[str, ...] = ("Node", "Op", "Shape", *COST_COLUMNS, "Bound")
        rows: list[Sequence[str | Text]] = []
        is_narrow = console().width < WIDE
        for name in names:
            op, shapes, bound = self.graph[name].op, self._outputs(name), costs[name].bound(self.device) or ""
            ops, moved, seconds, share = self._cells(costs[name].total)
            if (iterations := costs[name].iterations) is not None:
                op += f" {format_times(iterations)}"
            short = node_title(self.inspection, name)
            if is_narrow:  # two lines for each node
                rows.append(
                    [stacked(short, f"{op} {shapes}"), stacked(ops, moved), stacked(seconds, bound), share]
                )
            else:
                rows.append((short, op, shapes, ops, moved, seconds, share, bound))
        _print_section(heading, ("Node", "Cost", "Time", "Share") if is_narrow else columns, rows)

    def _ops(self, groups: Mapping[str, Totals]) -> None:
        rows = [
            (name, f"{groups[name].nodes:,}", *self._cells(groups[name])) for name in self._costliest(groups)
        ]
        _print_section("Costliest ops", ("Op", "Nodes", *COST_COLUMNS), rows)

    def _alive_at_the_peak(self) -> None:
        memory, rows = self.inspection.memory, []
        for tensor, count in memory.alive[: self.top]:
            fact = self.inspection.inference.fact(tensor)
            rows.append(
                (
                    self.inspection.model.tensor_name(tensor, short=True),
                    str(fact),
                    _marked(format_bytes, count, is_exact=not is_open(fact)),
                )
            )
        left_out = len(memory.alive) - len(rows)
        if memory.function_bytes:
            inside = _marked(format_bytes, memory.function_bytes, is_exact=memory.is_exact)
            rows.append(("(inside its functions)", "", inside))
        heading = f"Alive at the peak, while {self.inspection.model.short_name(memory.peak_node or '')} runs"
        _print_section(heading, ("Tensor", "Shape", "Bytes"), rows, left_out)

    def _diagnostics(self, limit: int | None) -> None:
        found = sorted(self.inspection.diagnostics, key=lambda diagnostic: diagnostic.severity != "error")
        counts = Counter(diagnostic.severity for diagnostic in found)
        summary = ", ".join(plural(count, severity) for severity, count in counts.items())
        print_heading(f"Diagnostics: {summary or 'none'}")
        for diagnostic in found[:limit]:
            severity = text(diagnostic.severity, "red" if diagnostic.severity == "error" else "yellow")
            print_line(
                severity,
                "  ",
                text(self.inspection.model.short_name(diagnostic.node), "bold"),
                ": ",
                diagnostic.message,
            )
        _print_rest(len(found) - len(found[:limit]))

    def _legend(self) -> None:
        totals, lines = self.inspection.totals, []
        if not totals.is_exact or not self.inspection.memory.is_exact:
            lines.append(f"{AT_LEAST} An open size counts as 1, and what is unknown adds nothing.")
        known = self.inspection.inference
        if symbols := list(filter(known.is_declared, known.symbols())):
            options = " ".join(f"--dim {symbol.text}=N" for symbol in symbols[:4])
            lines.append(f"Set the open sizes of the inputs with {options}{' …' * (len(symbols) > 4)}")
        if totals.per_iteration:
            lines.append(f"{PER_ITERATION} A loop of unknown length counts for one iteration.")
        if totals.skips_branches:
            lines.append("Of two branches, a total counts only the costlier.")
        for line in ["", *lines] if lines else []:
            print_line(text(line, "dim"))

    def _costliest(self, costs: Mapping[str, NodeCost | Totals]) -> list[str]:
        times = {name: seconds for name, cost in costs.items() if (seconds := cost.seconds(self.device))}
        return sorted(times, key=times.__getitem__, reverse=True)[: self.top]

    def _figures(self, cost: NodeCost | Totals) -> tuple[str, str, str]:
        mark = f" {PER_ITERATION}" if cost.per_iteration else ""
        if cost.unmodelled and not cost.ops and not cost.bytes:
            return UNKNOWN, UNKNOWN, UNKNOWN
        return (
            _marked(format_ops, cost.ops, is_exact=not (cost.unknown_shapes or cost.unmodelled)) + mark,
            _marked(format_bytes, cost.bytes, is_exact=not cost.unknown_bytes) + mark,
            _marked(format_seconds, cost.seconds(self.device), is_exact=cost.is_exact) + mark,
        )

    def _cells(self, cost: NodeCost | Totals) -> tuple[str, ...]:
        seconds = cost.seconds(self.device)
        return *self._figures(cost), f"{seconds / self.seconds:.1%}" if seconds and self.seconds else ""

    def _outputs(self, name: str) -> str:
        facts = self.inspection.inference.outputs[name]
        shown = list(map(_shape, facts[:OUTPUTS_SHOWN]))
        return ", ".join(shown + only_if(len(facts) > OUTPUTS_SHOWN, "…"))


def _shape(fact: Fact) -> str:
    return f"{fact}{' (as saved)' * fact.saved}"


def _marked(wording: Callable[[Amount | None], str], amount: Amount | None, *, is_exact: bool) -> str:
    return wording(amount) if is_exact or amount is None else f"{AT_LEAST} {wording(amount)}"


def _print_figure(label: str, figure: str, remark: str = "") -> None:
    print_line(f"{label:<14}", text(figure, "bold"), text(remark and f"  {remark}", "dim"))


def _print_section(
    heading: str, columns: Sequence[str], rows: Sequence[Sequence[str | Text]], left_out: int = 0
) -> None:
    if rows:
        print_heading(heading)
        print_table(columns, rows, numbers=("Nodes", "Cost", *COST_COLUMNS))
        _print_rest(left_out)


def _print_rest(count: int) -> None:
    if count > 0:
        print_line(text(f"and {count:,} more; --top N shows more", "dim"))
