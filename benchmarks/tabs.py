"""Whether five tabs of one app, each with a graph and a step of its own, all show the right thing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Page

import graphviz_core as fl
from benchmarks.browser import DRAWN, chromium, foldlens_app, launch, new_tab, upload, wait_for_folding
from benchmarks.generated import generate
from benchmarks.plan import Plan
from benchmarks.ratios import Ratio

TABS = 5


def measure(plan: Plan) -> Iterator[Ratio]:
    with chromium() as browser, launch(browser, foldlens_app()) as app:
        pages = [app.page, *(new_tab(browser) for _ in range(TABS - 1))]
        for page in pages[1:]:
            page.goto(app.page.url)
        right = sum(use_at_once(pages, plan.folder))
    yield Ratio("Tabs that stay correct", "a graph each", "tabs open", "tabs", [right], [TABS], 1, "at least")


def use_at_once(pages: Sequence[Page], folder: Path) -> list[bool]:
    """The nth tab uploads a graph and steps n times, in turns with the others. Is each then right?"""
    graphs = [generate("deep", 60 * (index + 1), folder, f"tab{index}") for index in range(len(pages))]
    for page in pages:
        page.wait_for_selector(DRAWN, state="attached")
    for page, graph in zip(pages, graphs, strict=True):
        upload(page, graph)
    for page in pages:
        wait_for_folding(page)
    for turn in range(len(pages)):
        for page in pages[turn:]:
            page.evaluate("bench.timeNextKey()")
            page.keyboard.press("ArrowRight")
        for page in pages[turn:]:
            page.evaluate("bench.keyPress")
    return [
        _is_right(page, graph.path, index)
        for index, (page, graph) in enumerate(zip(pages, graphs, strict=True))
    ]


def _is_right(page: Page, path: Path, stop: int) -> bool:
    history = fl.fold(fl.load(path))
    total, stops, step, nodes = page.evaluate(
        "[bench.totalSteps(), bench.stops(), bench.stepOnScreen(), bench.nodesOnScreen()]"
    )
    is_at_its_step: bool = total == len(history.steps) and step == stops[stop]
    return is_at_its_step and history.step(step).node in nodes
