"""Did the results change? For two graphs, and for a folding run, in which the step is found too."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.dialects.running.program import Program, is_comparable
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.diff.matching import under_names_of
from graphviz_core.explain.verify.bench import Bench, Progress, open_bench
from graphviz_core.explain.verify.feeds import Feed, checked_feed
from graphviz_core.explain.verify.programs import DONE, renamed, results_of, runnable
from graphviz_core.explain.verify.verdict import Finding, Verification
from graphviz_core.explain.verify.weights import Weights, constants_of, differing_rows
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import plural
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.history import History


def verify_history(
    history: History, feed: Feed | None = None, progress: Progress | None = None, engine: str | None = None
) -> Verification:
    report = progress or (lambda remark: None)
    given = checked_feed(history.model, feed or {})
    fed = fed_defaults(history.model, given)
    model = runnable(history.model, history.fetches, fed)
    weights = Weights.stored_for(model)
    if history.checkpoints:  # a later graph may be frozen
        weights.borrow(model, history.result, Weights())
    weights.make_up_the_rest(model)
    first, handles = first_program(model, history.fetches, weights)
    regrouped = {name for step in history.steps for name in step.regrouped if name != step.node}

    with open_bench(first, given, {}, engine) as bench:

        def program_at(step: int) -> Program:
            moved = history.moved_results(step)
            same = {
                ref: moved.get(ref, ref)
                for ref in bench.first.results
                if ref.node not in regrouped or ref in first.results
            }
            later = runnable(history.standalone(step), history.fetches_at(step), fed)
            return _second_program(later, same, weights, first)

        last = program_at(len(history.steps))
        verification, changes = bench.verify(last, weights.made_up, report)
        verification = _with_blame(verification, changes, history, bench, program_at, report)
    notes = [*verification.notes, *about_weights(weights)]
    unchecked = verification.unchecked | handles | _gone(first, last)
    return replace(verification, unchecked=unchecked, notes=notes)


def verify_diff(
    diff: Diff,
    fetch: Iterable[str] = (),
    feed: Feed | None = None,
    progress: Progress | None = None,
    engine: str | None = None,
) -> Verification:
    """Compare two graphs on the fetches of the first, each with its own weights."""
    fetches = choose_fetches(diff.before, fetch)
    given = checked_feed(diff.before, feed or {})
    fed, new_names = fed_defaults(diff.before, given), {old: new for new, old in diff.partners.items()}
    moved = diff.outputs
    new_fetches = [
        *(new_names[name] for name in fetches if name in new_names),
        *(ref.node for ref in moved.values()),
    ]
    before = runnable(diff.before, fetches, fed)
    after = runnable(diff.after, new_fetches, [new_names.get(name, name) for name in fed])
    old_names = under_names_of(diff.before.main, diff.after.main, diff.partners)
    old, new = Weights.stored_for(before), Weights.stored_for(after).renamed(old_names)
    after = renamed(after, old_names)
    old.borrow(before, after, new)
    old.make_up_the_rest(before)
    new.borrow(after, before, old)
    new.make_up_the_rest(after)

    first, unchecked = first_program(before, fetches, old)
    moved = {ref: Ref(old_names.get(there.node, there.node), there.port) for ref, there in moved.items()}
    rows = differing_rows(constants_of(before) | old.values, constants_of(after) | new.values)
    with open_bench(first, given, rows, engine) as bench:
        second = _second_program(after, {ref: moved.get(ref, ref) for ref in bench.first.results}, new, first)
        verification, _ = bench.verify(second, old.made_up, progress or (lambda remark: None))
    unchecked |= _gone(first, second)
    # Here the weights are part of what is compared, so stand-ins for them prove nothing.
    for model, weights in ((diff.before, old), (diff.after, new)):
        for name, reason in weights.unreadable.items():
            for result in set(fetches) & (before.main.downstream([name]) or set(fetches)):
                unchecked.setdefault(result, f"the weights of {model.name} were not compared: {reason}")
    notes = [*verification.notes, *dict.fromkeys(about_weights(old) + about_weights(new))]
    return replace(verification, unchecked=verification.unchecked | unchecked, notes=notes)


def _gone(first: Program, second: Program) -> dict[str, str]:
    gone = [ref.node.removesuffix(DONE) for ref in first.results if ref not in second.results]
    return dict.fromkeys(gone, "it is not in the second graph")


def fed_defaults(model: Model, given: Mapping[str, Tensor]) -> list[str]:
    """The inputs that the user gave a value or a shape, so that any default of theirs is out of use."""
    resized = [node.name for node in input_nodes(model) if getattr(node.attrs.get("shape"), "original", None)]
    return [*given, *resized]


def first_program(model: Model, fetches: Sequence[str], weights: Weights) -> tuple[Program, dict[str, str]]:
    """And the fetches that give a handle, which is no value that could be compared."""
    opset = model.opset
    results = [ref for name in fetches for ref in results_of(model, name)]
    is_known = {ref: opset.signature(model.main[ref.node].op) is not None for ref in results}
    handles = [ref for ref in results if is_known[ref] and not is_comparable(ref, model.main, opset)]
    inputs = [node.name for node in input_nodes(model) if _takes_a_tensor(node, opset)]
    program = Program(model, {ref: ref for ref in results if ref not in handles}, weights.values, inputs)
    reason = "it gives a handle or a list, and not a tensor. Fetch a node that reads it, or use --no-fetch"
    return program, {ref.node: reason for ref in handles}


def _takes_a_tensor(node: Node, opset: OpSet) -> bool:
    return any(dtype.kind != "handle" for dtype in opset.output_dtypes(node))


def _second_program(model: Model, results: Mapping[Ref, Ref], weights: Weights, first: Program) -> Program:
    opset = model.opset

    def is_there(ref: Ref) -> bool:
        node = model.main.get(ref.node)
        return node is not None and (
            opset.signature(node.op) is None or is_comparable(ref, model.main, opset)
        )

    inputs = [node.name for node in input_nodes(model) if node.name in first.inputs]
    return Program(
        model, {name: ref for name, ref in results.items() if is_there(ref)}, weights.values, inputs
    )


def about_weights(weights: Weights) -> list[str]:
    if not weights.made_up:
        return []
    reason = next(iter(weights.unreadable.values()), "the file holds none")
    return [f"Values were made up for {plural(len(weights.made_up), 'variable')}: {reason}."]


def _with_blame(
    verification: Verification,
    changes: list[Finding],
    history: History,
    bench: Bench,
    program_at: Callable[[int], Program],
    report: Progress,
) -> Verification:
    """With the first step that changes a result, or else the first that changes its last digits."""

    def found_at(step: int, like: Finding) -> Finding | None:
        report(f"step {step:,}")
        findings = bench.findings(program_at(step), like.trial)
        return next((found for found in findings if found.verdict in (like.verdict, "changed")), None)

    def first_bad(finding: Finding, among: Sequence[int]) -> int:
        """Halve the steps until one is left before which all is well, and after which it is not."""
        return among[
            bisect_left(among, True, hi=len(among) - 1, key=lambda step: bool(found_at(step, finding)))
        ]

    def blame(finding: Finding, among: Sequence[int]) -> Finding:
        culprit = first_bad(finding, among)
        found = found_at(culprit, finding) or finding
        if history.checkpoints:  # that was the end of a pass
            start = max((step for step in history.checkpoints if step < culprit), default=0)
            culprit = first_bad(finding, range(start + 1, culprit + 1))
        return replace(found, step=history.step(culprit))

    suspects = history.checkpoints or [step.index for step in history.steps if not step.is_removal]
    if changes and suspects:
        earliest = blame(changes[0], suspects)
        for other in changes[1:]:  # another input may go wrong at an earlier step
            assert earliest.step is not None
            earlier = [index for index in suspects if index < earliest.step.index]
            if earlier and found_at(earlier[-1], other):
                earliest = blame(other, earlier)
        return replace(verification, change=earliest)
    if verification.rounding and suspects:
        return replace(verification, rounding=blame(verification.rounding, suspects))
    return verification
