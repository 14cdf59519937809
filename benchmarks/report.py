"""The ratios as a Markdown table or as JSON, with the hardware that they were measured on."""

import json
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median

import psutil

from benchmarks.ratios import Ratio
from graphviz_core.ir.wording import format_bytes, format_seconds, plural, printable

HEADINGS = ("What", "On", "Ours", "Against", "Theirs", "Ratio", "Target", "Verdict")


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")  # on Linux, `platform` gives no more than the architecture
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    parts = [
        named[1] if named else platform.processor(),
        plural(psutil.cpu_count() or 1, "core"),
        format_bytes(psutil.virtual_memory().total),
        f"{platform.system()} {platform.machine()}",
        f"Python {platform.python_version()}",
    ]
    return ", ".join(parts)


def print_table(ratios: Sequence[Ratio], failures: Mapping[str, str], repeats: int) -> None:
    print(f"{hardware()}. Medians of {plural(repeats, 'run')}.\n")
    print_rows([HEADINGS, *map(_row, ratios)], failures)


def print_rows(rows: Sequence[Sequence[str]], failures: Mapping[str, str]) -> None:
    """The first has the headings."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    for name, reason in failures.items():
        print(f"\nNot measured, {name}: {reason}")


def print_json(ratios: Sequence[Ratio], failures: Mapping[str, str], repeats: int) -> None:
    document = {
        "version": 1,
        "hardware": hardware(),
        "repeats": repeats,
        "ratios": [asdict(ratio) | {"ratio": ratio.value, "met": ratio.is_met} for ratio in ratios],
        "not_measured": failures,
    }
    print(json.dumps(document, indent=2))


def _row(ratio: Ratio) -> tuple[str, ...]:
    is_speed_up = ratio.goal == "as fast"
    return (
        ratio.what,
        printable(ratio.on),
        _amount(ratio.ours, ratio.unit),
        ratio.against,
        _amount(ratio.theirs, ratio.unit),
        f"{ratio.value:.3g}×{' as fast' * is_speed_up}",
        f"{'at least' if is_speed_up else ratio.goal} {ratio.target:.3g}×",
        "met" if ratio.is_met else "MISSED",
    )


def _amount(samples: Sequence[float], unit: str) -> str:
    middle = median(samples)
    if unit == "tabs":
        return f"{middle:g}"
    return format_seconds(middle) if unit == "seconds" else format_bytes(round(middle))
