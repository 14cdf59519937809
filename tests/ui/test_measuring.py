"""Measured time on the Costs page, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.explain.timing.profiles import CHAIN, chain_run, onnx_profile

pytestmark = pytest.mark.browser


def open_profile(app, text):
    chooser = app.open_menu("Open a profile").locator("input[type=file]")
    chooser.set_input_files({"name": "run.json", "mimeType": "text/plain", "buffer": text.encode()})


def set_batch(app, size):
    field = app.page.get_by_role("spinbutton", name="batch")
    field.fill(size)
    field.press("Enter")


def test_a_profile_is_shown_only_at_its_own_sizes(app):
    totals = app.page.locator(".st-key-card-totals")
    app.open()
    app.upload("chain.onnxtxt", CHAIN)
    expect(app.page.locator(".st-key-file-menu")).to_contain_text("chain")
    app.go_to("costs")
    open_profile(app, "[]")
    expect(app.page.locator(".st-key-error")).to_contain_text("it times no node")
    open_profile(app, onnx_profile(chain_run(second=4000)))
    expect(totals).to_contain_text("4.21 ms")
    expect(totals).to_contain_text("with x [64,256]")
    expect(totals).to_contain_text("product ▲36×")
    set_batch(app, "2")
    expect(totals).to_contain_text("The measured times are hidden")
    expect(totals).not_to_contain_text("4.21 ms")
    set_batch(app, "64")
    app.page.get_by_role("radio", name="Measured time").click()
    app.go_to("graph")
    expect(app.panel).to_contain_text("4 ms ▲36×")


@pytest.mark.onnxruntime
def test_a_link_starts_no_run_and_a_reload_keeps_one(app):
    totals = app.page.locator(".st-key-card-totals")
    app.page.goto(f"{app.address}?sample=cnn.onnx&page=costs&measure=measured&timings=0")
    expect(app.page.locator(".st-key-error")).to_contain_text("no longer kept")
    expect(totals).to_contain_text("Operations")
    expect(totals).not_to_contain_text("Measured")
    app.press("Measure")
    expect(totals).to_contain_text("Measured by ONNX Runtime")
    app.page.wait_for_url("**timings=**measure=measured")
    measured = totals.locator(".measured").text_content()
    app.page.reload()
    expect(totals.locator(".measured")).to_have_text(measured)
