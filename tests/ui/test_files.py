"""Choosing what of a file to open, in the app."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from graphviz_core.dialects.loading import load
from tests.dialects.tensorflow.files.builders import binary, checkpoint, meta_graph, trace, zipped

pytestmark = pytest.mark.browser

TRAINING = """x = float32[1, 2]
w = VariableV2(dtype=float32, shape=[2])
y = Mul(x, w)
train = ApplyGradientDescent(w, 0.1, Sum(y, 0))"""


def test_a_training_checkpoint_is_frozen_by_its_fetch_and_resized(app):
    app.open()
    app.upload(
        "m.zip",
        zipped({"m.meta": binary(meta_graph(TRAINING)), **checkpoint("m", {"w": np.float32([2, 3])})}),
    )
    expect(app.panel).to_contain_text("train")
    expect(app.open_menu("Export")).to_contain_text("The weights are left behind")
    expect(app.page.get_by_text("No SavedModel can be written")).to_contain_text("1 variable")
    app.page.keyboard.press("Escape")

    menu = app.open_menu("Options")
    menu.get_by_text("Freeze: read").click()
    menu.get_by_role("combobox", name="Fetches").click()
    app.page.get_by_role("option", name="y", exact=True).click()
    menu.get_by_text("Profile").click()
    menu.get_by_role("button", name="Apply").click()
    expect(app.panel).not_to_contain_text("train")

    menu = app.open_menu("Sizes")
    menu.get_by_label("Resize an input").fill("x=8,2")
    menu.get_by_role("button", name="Apply").click()
    expect(app.panel).to_contain_text("f32 [8,")

    menu = app.open_menu("Export")
    with app.page.expect_download() as download:
        menu.get_by_role("button", name="Folded graph").click()
    expect(menu).not_to_contain_text("left behind")
    assert load(download.value.path().read_bytes()).main["w"].attrs["value"].array.tolist() == [2, 3]
    with app.page.expect_download() as download:
        menu.get_by_role("button", name="Folded SavedModel").click()
    assert list(load(download.value.path().read_bytes()).signatures["serving_default"].outputs) == ["y"]


def test_a_trace_offers_its_functions(app):
    small = "a = _Arg(T=float32, index=0); small = _Retval(a, index=0)"
    model = """x = _Arg(T=float32, index=0); h = _Arg(T=resource, index=1)
y = _Retval(Mul(x, ReadVariableOp(h, dtype=float32)), index=0)"""
    app.open()
    app.upload("events.tfevents", trace(small, model))
    expect(app.panel).to_contain_text("The trace holds 2 functions")
    expect(app.panel).to_contain_text("add_shapes=True")
    menu = app.open_menu("Options")
    menu.get_by_role("combobox", name="Graph").click()
    app.page.get_by_role("option", name="t_1").click()
    menu.get_by_role("button", name="Apply").click()
    expect(app.panel).to_contain_text("small")


def test_an_onnx_model_is_converted_to_another_opset(app):
    app.open("?sample=cnn.onnx")
    menu = app.open_menu("Options")
    menu.get_by_label("Convert to opset").fill("21")
    menu.get_by_role("button", name="Apply").click()
    expect(app.panel).to_contain_text("opset 21")
    expect(app.page).to_have_url(re.compile("opset=21"))
