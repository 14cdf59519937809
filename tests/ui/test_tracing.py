"""Stepping through a trace, in a browser."""

import pytest
from playwright.sync_api import expect

from graphviz_core.cli import main
from tests.explain.trace.test_tracer import FUSED, LAYERS
from tests.ui.driver import App, foldlens_view

pytestmark = pytest.mark.browser

LAST_LAYER = "m3 = MatMul(r2, w); s3 = BiasAdd(m3, b); r3 = Relu(s3); y = AddV2(r3, s3)"
FILES = {
    "exported.fl": LAYERS + LAST_LAYER.replace("y = AddV2(r3,", "one = Mul(r3, 1.0); y = AddV2(one,"),
    "tidied.fl": LAYERS + LAST_LAYER,
    "fused.fl": FUSED + LAST_LAYER,
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def step_through(app):
    app.wait_for_step(1)
    expect(app.panel).to_contain_text("Mul bypassed")
    expect(app.panel).to_contain_text("mul-by-one")
    app.page.keyboard.press("ArrowRight")
    app.wait_for_step(2)
    expect(app.panel).to_contain_text("MatMul + BiasAdd + Relu → _FusedMatMul")
    expect(app.panel).not_to_contain_text("own rule")
    passes = app.page.get_by_role("group", name="Passes").get_by_role("button")
    expect(passes).to_contain_text(["tidied.fl −2 nodes", "fused.fl −4 nodes"])
    app.press("Missed")
    expect(app.panel).to_contain_text("s3 is also read by y")
    assert app.complaints == []


def test_the_app_steps_through_a_row_of_files(context, folder):
    with foldlens_view(folder, *FILES) as address, context.new_page() as page:
        app = App(page, address)
        app.open("?step=1")
        step_through(app)
        app.go_to("costs")
        expect(page.locator(".figures")).to_contain_text("after optimizing")
        app.press("Export")
        expect(page.get_by_test_id("stPopoverBody")).to_contain_text("Optimized graph")


def test_so_does_the_exported_page(context, folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["export", *FILES, "--step=1", "-o", "trace.html"]) == 0
    with context.new_page() as page:
        app = App(page, (folder / "trace.html").as_uri())
        app.open()
        step_through(app)


@pytest.mark.onnxruntime
def test_the_real_optimizer_stands_beside_the_profiles(app):
    app.open("?sample=cnn.onnx&page=rewrites&tab=whole")
    app.press("Trace ONNX Runtime")
    expect(app.panel).to_contain_text("ConvActivationFusion")
    assert "with=onnxruntime" in app.page.url
    app.press("basic")
    expect(app.panel).to_contain_text("level “basic”")
    expect(app.panel).not_to_contain_text("ConvActivationFusion")
    app.press("safe")
    expect(app.panel).to_contain_text("keeps every value")
