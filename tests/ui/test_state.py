"""Every page, export and link of a tab shows one state, which outlasts Back and a reload."""

import csv
import re
import socket
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from tests.ui.driver import App
from tests.ui.test_reports import NETWORK, card, cell, click_row, upload_side

pytestmark = pytest.mark.browser


def download(app, label):
    with app.page.expect_download() as started:
        app.open_menu("Export").get_by_role("button", name=label).click()
    app.page.keyboard.press("Escape")
    expect(app.page.get_by_test_id("stPopoverBody")).to_have_count(0)
    return started.value


def expect_query(app, pattern):
    expect(app.page).to_have_url(re.compile(rf"[?&]{pattern}(&|$)"))


def test_pages_and_exports_agree_on_device_measure_and_step(app, context, tmp_path):
    network = NETWORK + "small.act = Relu(small.product)"
    app.open("?device=mobile&measure=seconds")
    app.upload("net.v1.5.fl", network)
    app.wait_for_card("large/product")
    app.page.keyboard.press("ArrowRight")
    app.wait_for_step(1)
    app.go_to("costs")
    app.page.get_by_role("radio", name="Nodes").click()
    # The larger product moves 4 × (10 + 300 + 30) bytes, which takes 136 ns at 10 GB/s.
    expect(cell(app, "table", 4, 0)).to_have_text("1.36e-7")
    table = download(app, "Cost table")
    assert table.suggested_filename == "net.v1.5.csv"
    rows = {row["name"]: row for row in csv.DictReader(table.path().read_text().splitlines())}
    assert (float(rows["large/product"]["seconds"]), rows["v"]["op"]) == (pytest.approx(136e-9), "Fill")

    click_row(app, "table", 0)
    expect(app.panel).to_contain_text("136 nson mobile")
    app.click_card("small", count=2)
    expect_query(app, "open=[^&]*")
    picture = download(app, "SVG picture").path().read_text()
    assert "136 ns" in picture and "on mobile" in picture
    download(app, "HTML page").save_as(tmp_path / "sent.html")
    with context.new_page() as page:
        colleague = App(page, (tmp_path / "sent.html").as_uri())
        colleague.open()
        assert set(colleague.cards()) == set(app.cards()) and "small/product" not in app.cards()
        expect(page.get_by_role("button", name="Time")).to_have_attribute("aria-pressed", "true")
        assert colleague.complaints == []

    app.page.go_back()
    expect(app.page.get_by_role("radio", name="Nodes")).to_be_checked()
    app.page.reload()
    expect(app.page.locator(".st-key-error")).to_contain_text("Open that file again")
    app.upload("net.v1.5.fl", network)
    expect(cell(app, "table", 4, 0)).to_have_text("1.36e-7")


def test_a_reload_and_back_return_to_the_same_rewrite(app):
    app.open("?step=14")
    drawn = app.page.locator("[data-foldlens=drawn]")
    steps = drawn.get_attribute("data-steps")
    app.press("Turn off trivial-transpose")
    expect(app.page.get_by_test_id("stToast")).to_contain_text("Folded again")
    expect(app.panel.get_by_label("trivial-transpose")).not_to_be_checked()
    expect(drawn).not_to_have_attribute("data-steps", steps)

    app.panel.get_by_role("button", name="static-shape").click()
    expect(app.panel.locator(".steps .row")).to_have_count(1)
    app.page.keyboard.press("ArrowRight")
    app.wait_for_card("head/shape")
    app.press("Chains")
    expect_query(app, "chains=1")
    app.click_card("head/shape", side=1)
    expect_query(app, "side=after")
    app.page.reload()
    expect(app.panel).to_contain_text("As it is after step")
    expect(app.panel.locator("h2")).to_have_text("shape")
    expect(app.page.get_by_role("button", name="Chains")).to_have_attribute("aria-pressed", "true")

    app.press("Step")  # the filter goes with its list
    expect(app.panel).to_contain_text("Why it applies")
    app.page.keyboard.press("Home")
    app.wait_for_step(1)
    expect_query(app, "step=1")
    app.page.go_back()  # steps are not jumps
    expect(app.panel.get_by_label("trivial-transpose")).not_to_be_checked()
    app.page.go_back()
    app.wait_for_step(14)
    expect(drawn).to_have_attribute("data-steps", steps)


def test_typed_values_are_kept_and_the_bar_fits_a_small_window(app):
    app.page.set_viewport_size({"width": 1024, "height": 700})
    app.open()
    inputs = "x = float32[None, None, None]\nfirst = Relu(x)\nfirst_again = Relu(first)"
    app.upload("a_model_with_rather_a_long_name.fl", inputs)
    app.wait_for_card("first_again")
    app.go_to("costs")
    app.page.get_by_role("spinbutton", name="batch").click()
    for size in ("8", "4", "128"):  # the fields are batch, length and features
        app.page.keyboard.type(size, delay=40)
        app.page.keyboard.press("Tab")
    expect(card(app, "totals")).to_contain_text("8.19 kFLOP")  # two for each of 4,096 elements
    boxes = [button.bounding_box() for button in app.page.locator(".st-key-bar button:visible").all()]
    edges = [edge for box in boxes for edge in (box["x"], box["x"] + box["width"] - 1)]
    assert edges == sorted(edges) and edges[-1] < 1024 - 40

    menu = app.open_menu("batch 8")
    menu.get_by_label("length").fill("2")
    menu.get_by_label("Resize an input").fill("x=8,oops")
    menu.get_by_role("button", name="Apply").click()
    expect(menu.get_by_role("alert")).to_contain_text("In “Resize an input")
    expect(menu.get_by_label("length")).to_have_value("2")
    app.page.keyboard.press("Escape")
    expect(menu).to_have_count(0)

    menu = app.open_menu("Options")
    menu.get_by_role("combobox", name="Fetches").fill("first")
    expect(app.page.get_by_role("option", name="first_again")).to_be_visible()
    app.page.keyboard.press("Enter")
    menu.get_by_text("Profile").click()
    menu.get_by_role("button", name="Apply").click()
    expect(card(app, "totals")).to_contain_text("4.1 kFLOP")
    rows = csv.DictReader(download(app, "Cost table").path().read_text().splitlines())
    assert {row["name"]: row["runs"] for row in rows} == {
        "x": "True",
        "first": "True",
        "first_again": "False",
    }


def test_a_new_model_forgets_the_filters_and_uploads_of_the_last(app):
    app.page.goto(f"{app.address}?page=costs&filter=conv")
    expect(app.page.get_by_role("textbox", name="Filter")).to_have_value("conv")
    app.go_to("compare")
    upload_side(app, "After", "next.fl", "only = Const(1)")  # while the page is still loading
    app.wait_for_card("only", key="compare")
    app.upload("network.fl", NETWORK)
    expect(app.page.locator(".st-key-side-after")).to_contain_text("folded")
    app.go_to("costs")
    expect(cell(app, "table", 0, 0)).to_have_text("large")
    expect(app.page.get_by_role("textbox", name="Filter")).to_be_empty()


def test_a_click_in_the_same_tick_as_a_question_is_not_lost(app):
    app.open()
    app.page.evaluate("""() => {
        foldlens.viewer("main").answers.prefetch([{ kind: "search", text: "anything" }]);
        document.querySelector(".st-key-tab-rules button").click();
    }""")
    expect_query(app, "page=rules")


@pytest.mark.tensorflow
def test_compare_with_grappler(app):
    app.open("?profile=grappler&page=rewrites&tab=whole")
    app.press("Compare with Grappler")
    expect(app.panel).to_contain_text("It does the same to every node")


@pytest.mark.parametrize(("host", "status"), [("localhost", 101), ("[::1]", 101), ("example.test", 403)])
def test_only_the_names_of_this_machine_get_a_socket(address, host, status):
    port = urlparse(address).port
    headers = {
        "Host": f"{host}:{port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    }
    lines = ["GET /_stcore/stream HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall("\r\n".join(lines).encode())
        assert int(connection.recv(100).split()[1]) == status
