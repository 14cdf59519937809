"""Several tabs of one app."""

from contextlib import ExitStack

import pytest

from benchmarks.browser import ACTIONS
from benchmarks.tabs import TABS, use_at_once
from tests.ui.driver import App

pytestmark = pytest.mark.browser


def test_five_tabs_each_keep_their_own_graph_and_step(context, address, tmp_path):
    with ExitStack() as stack:
        tabs = [App(stack.enter_context(context.new_page()), address) for _ in range(TABS)]
        for tab in tabs:
            tab.page.add_init_script(path=ACTIONS)
            tab.open()
        assert use_at_once([tab.page for tab in tabs], tmp_path) == [True] * TABS
        assert [complaint for tab in tabs for complaint in tab.complaints] == []
