"""The passes on the timeline."""

import pytest
from playwright.sync_api import expect

from graphviz_core.cli import main
from tests.explain import passes
from tests.ui.driver import App

pytestmark = pytest.mark.browser


def test_the_mouse_and_the_keys_jump_between_passes(context, monkeypatch, tmp_path):
    passes.use_two_passes(monkeypatch)
    monkeypatch.setattr("graphviz_core.view.exports.page.MOST_STEPS", 1)  # each pass's start is kept too
    graph, exported = tmp_path / "in.fl", tmp_path / "out.html"
    graph.write_text(passes.GRAPH)
    assert main(["export", str(graph), "--profile=deploy", "--step=1", "-o", str(exported)]) == 0
    with context.new_page() as page:
        app = App(page, exported.as_uri())
        app.open()
        bands = page.get_by_role("group", name="Passes").get_by_role("button")
        expect(bands).to_have_text(
            [
                "constant-folding 0 nodes",
                "computing −2 nodes · −2 FLOP · rounding",
                "constant-folding −1 node · −4 FLOP",
            ]
        )
        for key, step in [("p", 3), ("p", 7), ("Shift+P", 3), ("Shift+P", 1)]:
            page.keyboard.press(key)
            app.wait_for_step(step)
        bands.nth(1).click()
        app.wait_for_step(3)
        expect(bands.nth(1)).to_have_attribute("aria-current", "true")
        expect(app.panel).to_contain_text("the last digits of floats can change")
        app.press("All steps")
        expect(app.panel.locator(".row.current")).to_contain_text("fold-node +1 · rounding")
        app.press("Whole run")
        expect(app.panel).to_contain_text("2 steps change rounding")
        assert app.complaints == []
