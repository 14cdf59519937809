"""What foldlens says when something is wrong: a refusal, or a diagnostic on a node."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


class FoldlensError(Exception):
    """A refusal. Its message is one line that names the cause, fit to show to the user."""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A problem at one node, which does not stop the work on the others."""

    severity: Severity
    node: str
    message: str


def no_such(kind: str, name: str, known: Iterable[str]) -> FoldlensError:
    """The refusal for a mistyped name, with the nearest names that exist."""
    names = list(known)
    nearest = nearest_names(name, names)
    if nearest:
        hint = f"Did you mean {', '.join(map(repr, nearest))}?"
    elif names:
        more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
        hint = f"There are: {', '.join(map(repr, names[:8]))}{more}."
    else:
        hint = "There are none."
    return FoldlensError(f"There is no {kind} named {name!r}. {hint}")


def nearest_names(name: str, known: Iterable[str], count: int = 3) -> list[str]:
    """Names that end in `name`, since people leave out scopes, or else those spelled most like it."""
    names = list(known)
    typed = name.lower()
    same_ending = [other for other in names if f"/{other.lower()}".endswith(f"/{typed}")]
    return same_ending[:count] or difflib.get_close_matches(name, names, count)
