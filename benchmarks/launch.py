"""From launch to a drawn graph with its shapes and costs, against the launch of an empty Streamlit app."""

from collections.abc import Iterator

from benchmarks.browser import EMPTY_APP, chromium, foldlens_app, launch_seconds
from benchmarks.plan import Plan
from benchmarks.ratios import Ratio


def measure(plan: Plan) -> Iterator[Ratio]:
    with chromium() as browser:
        launch_seconds(browser, EMPTY_APP)  # a browser's first page is slow, whatever it shows
        for graph in plan.graphs:
            ours, empty = [], []
            for _ in range(plan.repeats):
                empty.append(launch_seconds(browser, EMPTY_APP))
                ours.append(launch_seconds(browser, foldlens_app(graph)))
            target = 3 if graph.is_large else 2
            yield Ratio("Launch to a drawn graph", graph.name, "an empty app", "seconds", ours, empty, target)
