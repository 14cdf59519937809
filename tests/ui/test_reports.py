"""The Costs and Compare pages, in a browser."""

import pytest
from playwright.sync_api import expect

from graphviz_core.cli import main
from graphviz_core.ui.reports import ROW_HEIGHT
from tests.view.graphs import AWKWARD, AWKWARD_NAMES

pytestmark = pytest.mark.browser

# For each example, the products cost 2·10·10 = 200 and 2·10·30 = 600, and the Relu 30. Folding saves 100.
NETWORK = """
x = float32[None, 10]
w = Square(Fill([10, 10], 2.0))
v = Fill([10, 30], 0.5)
small.product = MatMul(x, w)
large.product = MatMul(small.product, v)
large.act = Relu(large.product)
"""


def open_page(app, page, graph):
    app.open()
    app.upload("network.fl", graph)
    expect(app.page.locator(".st-key-file-menu")).to_contain_text("network")
    app.go_to(page)


def card(app, name):
    return app.page.locator(f".st-key-card-{name}")


def cell(app, table, column, row):
    """The grid is painted, and keeps its text for screen readers."""
    return card(app, table).get_by_test_id(f"glide-cell-{column}-{row}")


def open_compare(app):
    """The last page's panel stays until this one is drawn, and the rules are filled in last."""
    open_page(app, "compare", NETWORK)
    expect(cell(app, "changes", 3, 0)).to_have_text("fold-node")
    expect(app.panel).to_have_count(1)


def click_row(app, table, row):
    grid = card(app, table).get_by_test_id("stDataFrame")
    position = {"x": 40, "y": (row + 1.7) * ROW_HEIGHT}
    grid.hover(position=position)
    grid.click(position=position, delay=80)  # the grid misses a click that takes no time


def upload_side(app, title, name, text):
    chooser = app.open_menu(title).locator("input[type=file]")
    chooser.set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def test_find_the_costliest_scope_at_a_batch_size_and_follow_it_to_the_canvas(app):
    open_page(app, "costs", NETWORK)
    expect(card(app, "totals")).to_contain_text("≥ 930 FLOP")
    expect(card(app, "totals")).to_contain_text("≥ 830 FLOP after folding")

    app.page.get_by_role("spinbutton", name="batch").fill("8")
    app.page.keyboard.press("Enter")
    expect(card(app, "totals")).to_contain_text("6.74 kFLOP")
    expect(card(app, "totals")).not_to_contain_text("≥")
    expect(cell(app, "table", 0, 0)).to_have_text("large")
    expect(card(app, "treemap")).to_contain_text("4.8 kFLOP")

    click_row(app, "table", 0)
    expect(cell(app, "table", 0, 0)).to_have_text("product")
    click_row(app, "table", 0)
    expect(app.panel).to_contain_text("f32 [8,30]")
    app.wait_for_card("large/product")


def test_the_device_sets_the_time_and_a_tile_leads_to_its_node(app):
    open_page(app, "costs", "x = float32[250]\ny = Relu(x)")
    expect(card(app, "totals")).to_contain_text("80 ns")  # 2,000 bytes at 25 GB/s
    app.page.get_by_role("combobox", name="Device").click()
    app.page.get_by_role("option", name="Your own figures").click()
    app.page.get_by_role("spinbutton", name="GB/s").fill("2")
    app.page.keyboard.press("Enter")
    expect(card(app, "totals")).to_contain_text("1 µs")

    card(app, "treemap").locator(".role-mark.mark-rect path").click()
    expect(app.panel).to_contain_text("f32 [250]")


def test_compare_opens_on_the_folded_result_and_verifies_it(app):
    open_compare(app)
    expect(app.panel).to_contain_text("The safe profile can make")
    app.press("Verify the results")
    expect(app.panel).to_contain_text("Verified: no difference")


def test_compare_an_upload_and_keep_it_after_a_bad_one(app, tmp_path, capsys, monkeypatch):
    open_compare(app)
    upload_side(app, "After", "next.fl", NETWORK.replace("Relu(", "Tanh("))
    expect(cell(app, "changes", 2, 0)).to_have_text("Relu → Tanh")
    app.press("Verify the results")
    expect(app.panel.locator("p.error")).to_contain_text("changed")
    click_row(app, "changes", 0)
    expect(app.panel.locator("pre .added").first).to_have_text("+ op: Tanh")

    (tmp_path / "bad.fl").write_text("y = Relu(")
    monkeypatch.chdir(tmp_path)
    main(["inspect", "bad.fl"])
    upload_side(app, "After", "bad.fl", "y = Relu(")
    message = app.page.locator(".st-key-error").get_by_test_id("stText").inner_text()
    assert capsys.readouterr().err == f"foldlens: error: {message}\n"
    expect(app.page.locator(".st-key-side-after")).to_contain_text("next")
    expect(cell(app, "changes", 2, 0)).to_have_text("Relu → Tanh")


def test_compare_opens_with_the_layers_and_exports_the_same(app, tmp_path):
    open_compare(app)
    wider = NETWORK.replace("[10, 30]", "[10, 60]")
    upload_side(app, "After", "next.fl", wider)
    expect(card(app, "review")).to_contain_text("+630 FLOP")
    expect(card(app, "review").get_by_role("row", name="large changed")).to_contain_text(
        "[batch,30] → [batch,60]"
    )
    for label, name in (("Comment", "report.md"), ("HTML page", "report.html")):
        with app.page.expect_download() as started:
            app.open_menu("Export").get_by_role("button", name=label).click()
        started.value.save_as(tmp_path / name)
        app.page.keyboard.press("Escape")
        expect(app.page.get_by_test_id("stPopoverBody")).to_have_count(0)
    assert "+630 FLOP" in (tmp_path / "report.md").read_text("utf-8")

    shown = card(app, "review").locator(".review").inner_text()
    app.page.goto((tmp_path / "report.html").as_uri())
    expect(app.page.locator('[data-foldlens="drawn"]')).to_be_attached()
    assert app.page.locator(".review").first.inner_text() == shown


def test_names_stay_text_on_both_pages(app):
    open_page(app, "costs", AWKWARD)
    app.page.get_by_role("radio", name="Nodes").click()
    for name in ("=1+1", "[a](b)", "__proto__", "length"):
        assert name in AWKWARD_NAMES
        expect(card(app, "table").locator("td").get_by_text(name, exact=True)).to_be_attached()
        expect(card(app, "treemap").locator("svg").get_by_text(name, exact=True)).to_be_visible()

    app.go_to("compare")
    upload_side(app, "After", "[a](b).fl", "only = Const(1)")
    expect(card(app, "changes").locator("td").get_by_text("only", exact=True)).to_be_attached()
    expect(app.page.locator(".st-key-side-after")).to_contain_text("[a](b)")
    expect(app.page.locator(".st-key-page a[href]")).to_have_count(0)
