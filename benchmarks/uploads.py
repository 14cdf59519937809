"""Whether the app's memory levels off while one tab uploads graph after graph."""

from collections.abc import Iterator
from itertools import cycle, islice

import psutil

from benchmarks.browser import chromium, foldlens_app, launch, upload, wait_for_folding
from benchmarks.plan import Plan
from benchmarks.ratios import Ratio

LEVEL = 1.2  # the collector runs only now and then, so even a level curve has teeth


def measure(plan: Plan) -> Iterator[Ratio]:
    """The most that the server holds in the last fifth of the uploads, against the most in the first two."""
    resident = []
    with chromium() as browser, launch(browser, foldlens_app()) as app:
        for graph in islice(cycle(plan.graphs), plan.uploads):
            upload(app.page, graph)
            wait_for_folding(app.page)
            resident.append(psutil.Process(app.pid).memory_info().rss)
    fifth = plan.uploads // 5
    early, late = max(resident[: 2 * fifth]), max(resident[-fifth:])
    what, against = f"Memory after {plan.uploads} uploads", f"the first {2 * fifth}"
    yield Ratio(what, "the graphs in turn", against, "bytes", [late], [early], LEVEL)
