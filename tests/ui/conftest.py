"""One server and one browser for all the tests, and a new tab for each."""

import pytest

from tests.ui.driver import App, chromium, foldlens_view

FORGET_EARLIER_TABS = """if (location.protocol === "http:" && !sessionStorage.hasLoaded) {
    localStorage.clear();
    sessionStorage.hasLoaded = true;
}"""


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with foldlens_view(tmp_path_factory.mktemp("elsewhere")) as served:
        yield served


@pytest.fixture(scope="session")
def context():
    with chromium() as browser:
        yield browser.new_context(viewport={"width": 1600, "height": 950})  # its tabs share a cache


@pytest.fixture
def app(context, address):
    with context.new_page() as page:
        page.add_init_script(FORGET_EARLIER_TABS)
        tab = App(page, address)
        yield tab
        assert tab.complaints == []
