"""Record what TensorFlow infers and computes for the case tables in tests/dialects/tensorflow/ops/cases.

python scripts/record_kernels.py [--verbose] [TABLE...]
"""

import argparse
import importlib
import sys
from pathlib import Path
from typing import Any

from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.models import Model

sys.path.insert(0, str(Path(__file__).parent.parent))
tables = importlib.import_module("tests.dialects.tensorflow.ops.table")
recordings = importlib.import_module("tests.dialects.tensorflow.ops.recordings")
oracle = importlib.import_module("tests.dialects.tensorflow.ops.oracle")


class BadCase(Exception):
    """TensorFlow did not do what the table says that it does."""


def inferred_shapes(model: Model) -> list[list[int | None] | None] | None:
    """`None` if TensorFlow's shape function cannot cope with so little knowledge."""
    try:
        outputs = oracle.subject_of(model).outputs
    except oracle.REFUSALS:
        return None
    return [None if output.shape.rank is None else output.shape.as_list() for output in outputs]


def answer(case: Any) -> dict[str, object]:
    try:
        if case.outcome == "not run":
            shapes = [None] * len(oracle.subject_of(case.model()).outputs)
            return {"key": case.key, "inferred": inferred_in_each_view(case), "shapes": shapes}
        arrays = oracle.run(case.model())
    except oracle.REFUSALS as error:
        message = str(getattr(error, "message", error))
        if case.outcome != "refused" or any(words in message for words in oracle.NO_KERNEL):
            raise BadCase(" ".join(message.split("Graph execution error")[-1].split())[:400]) from error
        return {"key": case.key}
    if case.outcome == "refused":
        raise BadCase(f"it is not refused, but gives {arrays}")
    found = {"key": case.key, "inferred": inferred_in_each_view(case), "shapes": [a.shape for a in arrays]}
    signature = signature_of(case.op)
    return (
        found
        if signature and signature.stateful
        else {**found, "values": list(map(recordings.encode, arrays))}
    )


def inferred_in_each_view(case: Any) -> list[object]:
    return [inferred_shapes(case.model(view)) for view in tables.VIEWS]


def record(table: str, *, verbose: bool) -> bool:
    """Whether every case could be recorded. Those that could are written either way."""
    answers, is_whole = {}, True
    for index, case in enumerate(tables.load_table(table)):
        label = f"{table}-{index}-{case.op}"
        if verbose:
            print(label, flush=True)
        try:
            answers[case.key] = answer(case)
        except BadCase as problem:
            print(f"{label} {list(case.inputs)}: {problem}")
            is_whole = False
    recordings.write_recording(table, answers.values())
    print(f"{table}: recorded {len(answers)} cases")
    return is_whole


def main() -> int:
    parser = argparse.ArgumentParser(description="Record TensorFlow's answers for tables of cases.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="all of them by default")
    parser.add_argument("--verbose", action="store_true", help="name each case, to find one that crashes")
    arguments = parser.parse_args()
    recorded = [
        record(table, verbose=arguments.verbose) for table in arguments.tables or tables.table_names()
    ]
    return 0 if all(recorded) else 1


if __name__ == "__main__":
    sys.exit(main())
