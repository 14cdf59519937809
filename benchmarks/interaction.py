"""How soon the app answers once folding has ended, against the launch of an empty Streamlit app."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from playwright.sync_api import Page

import graphviz_core as fl
from benchmarks.browser import EMPTY_APP, chromium, foldlens_app, launch, launch_seconds, wait_for_folding
from benchmarks.plan import GraphFile, Plan
from benchmarks.ratios import Ratio

Item = TypeVar("Item")

KEY_PRESS = "Key press to the next step"
KEY_PRESSES = 30
PAUSE = 400  # milliseconds between two actions, as a person leaves


def measure(plan: Plan) -> Iterator[Ratio]:
    with chromium() as browser:
        launch_seconds(browser, EMPTY_APP)  # a browser's first page is slow, whatever it shows
        for graph in plan.graphs:
            kept = _kept_nodes(graph)
            empty = [launch_seconds(browser, EMPTY_APP) for _ in range(plan.repeats)]
            with launch(browser, foldlens_app(graph)) as app:
                wait_for_folding(app.page)
                samples = _interact(app.page, kept, plan.repeats)
            for what, seconds in samples.items():
                if seconds:  # a graph may have no scope to open, or no step to go to
                    target = 0.05 if what == KEY_PRESS else 0.4
                    yield Ratio(what, graph.name, "an empty app’s launch", "seconds", seconds, empty, target)


def _interact(page: Page, kept: Sequence[str], repeats: int) -> dict[str, list[float]]:
    """No action is done twice to the same thing, since the page remembers its answers."""

    def timed(action: str, subjects: Sequence[object]) -> list[float]:
        samples = []
        for subject in subjects:
            page.wait_for_timeout(PAUSE)
            samples.append(page.evaluate(f"(subject) => bench.{action}(subject)", subject))
        return [seconds for seconds in samples if seconds is not None]

    nodes, stops = _spread(kept, 2 * repeats), page.evaluate("bench.stops()")
    return {
        "Open a scope": timed("openScope", range(repeats)),
        "Select a node": timed("select", nodes[::2]),
        "Ask why not": timed("askWhyNot", nodes[1::2]),
        "Search": timed("search", nodes[::2]),
        KEY_PRESS: [_press_right(page) for _ in stops[:KEY_PRESSES]],
        "Jump to a step": timed("jump", _spread(stops[2 * KEY_PRESSES :] or stops[:-1], repeats)),
    }


def _press_right(page: Page) -> float:
    page.wait_for_timeout(PAUSE)
    page.evaluate("bench.timeNextKey()")
    page.keyboard.press("ArrowRight")
    seconds: float = page.evaluate("bench.keyPress")
    return seconds


def _kept_nodes(graph: GraphFile) -> list[str]:
    """Those that folding leaves as they are, of which one can ask why not."""
    history = fl.fold(fl.load(graph.path), fetch=graph.fetches)
    return [
        node.name for node in history.result.main if node.inputs and history.model.main.get(node.name) is node
    ]


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    """So many different items, at even distances."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]
