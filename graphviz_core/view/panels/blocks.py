"""The blocks that the canvas can render, and the actions that their parts can carry."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from graphviz_core.ir.wording import only_if, printable
from graphviz_core.rules.conditions import Condition
from graphviz_core.view.picture.annotated_graph import Json

Section: TypeAlias = list[Json]
Tone: TypeAlias = Literal["plain", "muted", "good", "warning", "error"]

LONGEST_TEXT = 600
MOST_ROWS = 30


def panel(*sections: Section) -> Json:
    return {"sections": [section for section in sections if section]}


def title(
    words: str, *, badge: str = "", colour: str = "", note: str = "", action: Json | None = None
) -> Json:
    texts = {"text": words, "badge": badge, "note": note}
    return {"type": "title", "colour": colour, "action": action} | _fitted(texts)


def heading(words: str, aside: str = "") -> Json:
    return {"type": "heading"} | _fitted({"text": words, "aside": aside})


def text(words: str, tone: Tone = "muted") -> Json:
    return {"type": "text", "tone": tone} | _fitted({"text": words})


def reason(words: str) -> Json:
    """A clause, such as `its size is open`, under the row that it is about. It may start with a name."""
    return text(words)


def stats(*items: tuple[str, str]) -> Json:
    """Large figures, each with its label."""
    return {"type": "stats", "items": items}


def row(label: str = "", value: str = "", *, name: str = "", action: Json | None = None) -> Json:
    return _fitted({"label": label, "value": value, "name": name}) | {"action": action}


def link(name: str, label: str = "", value: str = "", shown: str = "") -> Json:
    """A row that leads to a node."""
    return row(label, value, name=shown or name, action={"node": name})


def rows(items: Sequence[Json], most: int = MOST_ROWS) -> Json:
    more = only_if(len(items) > most, row(f"and {len(items) - most:,} more"))
    return {"type": "rows", "items": [*items[:most], *more]}


def titled_rows(words: str, items: Sequence[Json]) -> Section:
    """A section of rows, or nothing if there are none."""
    return [heading(words, f"{len(items):,}" if len(items) > 3 else ""), rows(items)] if items else []


def checks(conditions: Iterable[Condition]) -> Json:
    items = [
        _fitted(_condition_words(condition)) | {"holds": condition.holds, "action": _blamed(condition)}
        for condition in conditions
    ]
    return {"type": "checks", "items": items}


def code(lines: Iterable[tuple[str, str]]) -> Json:
    """Each line has a tone: `plain`, `removed` or `added`."""
    return {"type": "code", "items": [[tone, _fit(line)] for tone, line in lines]}


def buttons(*items: tuple[str, Json]) -> Json:
    return {"type": "buttons", "items": _labelled(items)}


def choice(items: Iterable[tuple[str, Json]], chosen: int) -> Json:
    return {"type": "choice", "items": _labelled(items), "chosen": chosen}


def _labelled(items: Iterable[tuple[str, Json]]) -> list[Json]:
    return [{"label": _fit(label), "action": action} for label, action in items]


def _blamed(condition: Condition) -> Json | None:
    return {"node": condition.blame.node} if condition.blame and not condition.holds else None


def _condition_words(condition: Condition) -> dict[str, str]:
    """A condition that does not hold must not read like a statement of fact."""
    if not condition.holds:
        return {"text": f"Needs: {condition.text}", "detail": condition.detail and f"But {condition.detail}"}
    starts_with_a_name = condition.template.startswith("{")
    return {
        "text": condition.text if starts_with_a_name else _sentence(condition.text),
        "detail": condition.detail,
    }


def _sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def _fitted(texts: dict[str, str]) -> Json:
    return {key: _fit(words) for key, words in texts.items() if words}


def _fit(words: str) -> str:
    return printable(words if len(words) <= LONGEST_TEXT else f"{words[:LONGEST_TEXT]}…")
