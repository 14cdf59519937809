"""What the app does while slow work is under way."""

import pytest
from playwright.sync_api import expect

from tests.ui.driver import App, foldlens_view

pytestmark = pytest.mark.browser

# It holds the fold up until the test lets it go, and then notes which modules the server has imported.
WAITING_RULE = '''
import sys, time
from pathlib import Path
import graphviz_core as fl

@fl.rule("wait", ops=["Neg"])
def wait(node, check):
    """Waits."""
    while not Path("go").exists():
        time.sleep(0.05)
    Path("modules").write_text(" ".join(sys.modules))
    check.require(False, "never")
'''


def test_the_graph_is_drawn_before_it_is_folded_and_a_slow_export_says_what_it_waits_for(context, tmp_path):
    (tmp_path / "a.fl").write_text("x = float32[2]; y = Neg(x)")
    (tmp_path / "wait.py").write_text(WAITING_RULE)
    with foldlens_view(tmp_path, "a.fl", "--rules=wait.py") as address, context.new_page() as page:
        app = App(page, address)
        app.open()
        note = page.locator(".progress-note")
        with page.expect_download():
            app.open_menu("Export").get_by_role("button", name="Folded graph").click()
            expect(note).to_have_text("Exporting · Folding…")
            (tmp_path / "go").touch()
        expect(note).to_be_hidden()
        assert app.complaints == []
    slow_to_import = {"pandas", "pyarrow", "networkx", "scipy", "onnx", "markdown_it"}
    assert not slow_to_import & set((tmp_path / "modules").read_text().split())
