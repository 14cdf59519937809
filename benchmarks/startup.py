"""`foldlens --help`, against importing the two libraries that foldlens cannot work without."""

import sys
from collections.abc import Iterator

from benchmarks.plan import Plan
from benchmarks.processes import FOLDLENS, run_in_turns
from benchmarks.ratios import Ratio


def measure(plan: Plan) -> Iterator[Ratio]:
    imports = "import numpy, networkx"
    ours, theirs = run_in_turns([[FOLDLENS, "--help"], [sys.executable, "-c", imports]], plan.repeats)
    yield Ratio("foldlens --help", "no graph", imports, "seconds", ours.seconds, theirs.seconds, 1)
