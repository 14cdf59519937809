"""The Graph and Rewrites pages, in a browser."""

import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from graphviz_core.dialects.loading import load
from tests.ui.driver import App, free_port, serving
from tests.view.graphs import AWKWARD, AWKWARD_NAMES

pytestmark = pytest.mark.browser

OPEN_BATCH = """
x = float32[None, 4]
flat.shape = Shape(x)
zeros = Fill(flat.shape, 1.5)
y = Mul(x, zeros)
"""


def test_select_a_node_then_step_and_see_the_diff(app):
    app.open()
    app.wait_for_step(0)
    camera = app.camera()
    app.click_card("conv/Conv2D")
    expect(app.panel).to_contain_text("f32 [1,8,8,4]")
    expect(app.panel).to_contain_text("13.8 kFLOP")  # 2 × 8 × 8 × 3 × 3 × 3 × 4
    app.press("Bytes")
    assert app.camera() == camera

    app.page.keyboard.press("ArrowRight")
    app.wait_for_step(1)
    expect(app.panel).to_contain_text("norm/variance is a constant")
    expect(app.panel.locator("pre .added")).to_contain_text("norm.padded = Const([0.84")
    before, after = app.cards(0), app.cards(1)
    assert (before["norm/padded"]["op"], after["norm/padded"]["op"]) == ("AddV2", "Const")
    assert before["norm/variance"]["status"] == "removed"
    assert before["norm/rsqrt"]["y"] == after["norm/rsqrt"]["y"]

    app.page.keyboard.press("ArrowRight")
    app.wait_for_step(4)  # steps 2 and 3 removed the two constants, and were shown with step 1
    expect(app.page).to_have_url(re.compile(r"\?measure=bytes&step=4$"))
    app.page.reload()
    app.wait_for_step(4)
    app.page.keyboard.press("ArrowLeft")
    app.wait_for_step(1)
    app.page.keyboard.press("ArrowLeft")
    app.wait_for_step(0)


def test_debug_a_rewrite(app):
    app.open()
    app.upload("open_batch.fl", OPEN_BATCH)
    app.wait_for_card("zeros")
    app.find("shape")
    expect(app.panel).to_contain_text("Folding keeps it")
    expect(app.panel).to_contain_text("axis 0 of this input is left open")
    assert "node:x" in app.page.evaluate("[...foldlens.viewer('main').stage.look.lit]")

    app.panel.get_by_role("button", name="batch").filter(has_text=re.compile("Fix|Set")).first.click()
    expect(app.panel).to_contain_text(re.compile("Folding (removes|rewrites) it"))
    app.panel.get_by_role("button", name="static-shape").first.click()
    app.press("Turn off static-shape")
    app.page.wait_for_function(
        "foldlens.viewer('main').stepper.run?.rules.includes('static-shape') === false"
    )
    expect(app.open_menu("Options")).to_contain_text("open_batch.fl --dim=batch=1 --disable=static-shape")


def test_a_remedy_keeps_a_selection_that_the_server_has_not_heard_of(app):
    app.open()
    app.upload("open_batch.fl", OPEN_BATCH)
    app.wait_for_card("zeros")
    app.page.evaluate("""() => {
      const send = fetch, released = new Promise((resolve) => (window.release = resolve));
      window.fetch = async (url, options) => {
        if (String(url).endsWith("/place")) await released;
        return send(url, options);
      };
    }""")
    app.find("shape")
    app.panel.get_by_role("button", name="batch").filter(has_text=re.compile("Fix|Set")).first.click()
    app.page.evaluate("setTimeout(release, 1500)")
    expect(app.panel).to_contain_text(re.compile("Folding (removes|rewrites) it"))


def test_review_a_model_and_send_it_on(app, context, tmp_path):
    app.open("?sample=cnn.pb")
    expect(app.panel).to_contain_text("with batch at 1")
    menu = app.open_menu("Sizes")
    menu.get_by_label("batch").fill("8")
    menu.get_by_role("button", name="Apply").click()
    expect(app.panel).to_contain_text("f32 [8,")
    expect(app.panel).not_to_contain_text("≥")
    app.press("Layers")
    app.panel.locator("button.ranked").filter(has_text="nodes").first.click()
    expect(app.panel).to_contain_text("Costliest nodes")

    with app.page.expect_download() as download:
        app.open_menu("Export").get_by_role("button", name="HTML page").click()
    download.value.save_as(tmp_path / "sent.html")
    colleague = App(context.new_page(), (tmp_path / "sent.html").as_uri())
    colleague.open()
    colleague.find("Conv2D")
    expect(colleague.panel).to_contain_text("f32 [8,")
    expect(colleague.panel).to_contain_text("Folding keeps it")
    colleague.page.keyboard.press("ArrowRight")
    colleague.wait_for_step(1)
    expect(colleague.panel).to_contain_text("Why it applies")
    assert colleague.complaints == []
    colleague.page.close()


def test_scopes_open_in_place_and_a_node_can_be_isolated(app):
    app.open()
    app.click_card("norm", count=2)
    app.page.wait_for_function("!foldlens.viewer('main').cardOf('norm/rsqrt')")
    assert app.cards()["norm"]["count"] == "12 nodes"
    app.find("norm/rsqrt")
    app.wait_for_card("norm/rsqrt")
    app.press("Its inputs")
    expect(app.page.locator(".toolbar")).to_contain_text("Inputs of norm/rsqrt · 4 nodes")
    assert set(app.cards()) == {"norm/padded", "norm/rsqrt"}
    app.page.get_by_title("Show the whole graph").click()
    app.wait_for_card("probabilities")


def test_gradients_can_be_set_aside(app):
    app.open("?sample=conv3d_training.pb")
    assert "gradients" in app.cards()
    app.press("Gradients")
    expect(app.page.get_by_role("button", name="Gradients", exact=True)).to_have_attribute(
        "aria-pressed", "false"
    )
    assert "gradients" not in app.cards()


def test_the_step_list_the_whole_run_and_verifying(app, tmp_path):
    app.open()
    app.go_to("rewrites")
    app.wait_for_step(1)
    app.page.mouse.move(300, 400)
    app.page.mouse.wheel(0, -300)
    app.page.wait_for_function("foldlens.viewer('main').stage.panes[1].camera.scale > 1.11")
    assert app.camera(0)["position"] == pytest.approx(app.camera(1)["position"])

    app.press("Whole run")
    expect(app.page.locator(".pane-heading").first).to_contain_text("Original31 nodes")
    app.press("Verify the results")
    expect(app.panel).to_contain_text("Verified: no difference in 1 result")
    app.press("Whole run")
    app.panel.get_by_role("button", name="trivial-transpose").click()
    expect(app.panel.locator(".steps .row")).to_have_count(1)
    app.page.keyboard.press("ArrowRight")
    app.wait_for_card("head/swap")
    assert app.cards(1)["head/swap"]["op"] == "Identity"

    with app.page.expect_download() as download:
        app.open_menu("Export").get_by_role("button", name="Folded graph").click()
    assert "norm/rsqrt" not in load(download.value.path().read_bytes()).main


def test_playing_and_scrubbing(app):
    app.open("?step=1")
    app.press("Play")
    app.page.wait_for_function("foldlens.viewer('main').stage.scene.step > 4")
    app.press("Pause")
    app.page.get_by_role("slider", name="Step").fill("3")
    app.wait_for_step(1)
    app.press("Chains")
    app.page.wait_for_function("foldlens.viewer('main').cardOf('norm/offset')?.status === 'changed'")


def test_bad_input_leaves_the_open_graph_alone(app):
    app.open("?step=9999")
    expect(app.page.locator(".notes")).to_contain_text("There is no step 9999")
    app.open("?inputs-of=gone")
    expect(app.page.locator(".notes")).to_contain_text("There is no node named 'gone'")
    app.open("?node=gone")
    expect(app.page.locator(".notes")).to_contain_text("There is no node named gone")
    app.upload("broken.fl", "x = Nonsense(")
    expect(app.page.locator(".st-key-error")).to_contain_text("Cannot open broken.fl")
    assert "probabilities" in app.cards()


def test_the_server_does_not_keep_an_upload_once_it_is_open(app):
    app.open()
    app.upload("first.fl", OPEN_BATCH)
    app.wait_for_card("zeros")
    metrics = app.page.request.get(f"{app.address}_stcore/metrics").text()
    assert "cache_memory_bytes" in metrics
    assert "UploadedFileManager" not in metrics


def test_awkward_names_stay_text_and_tabs_stay_apart(app, context):
    other = App(context.new_page(), app.address)
    other.open()
    app.open()
    app.upload("[a](b) :smile: *x*.fl", AWKWARD)
    app.wait_for_card("__proto__")
    expect(app.page.locator(".st-key-file-menu")).to_contain_text(
        re.compile(r"\[a\]\(b\) :\W?smile:\W? \*x\*")
    )
    assert set(AWKWARD_NAMES) <= set(app.cards())
    for name in AWKWARD_NAMES:
        app.click_card(name)
        expect(app.panel.locator("h2")).to_have_text(name.rpartition("/")[2])
    other.find("relu")
    expect(other.panel).to_contain_text("f32 [1,8,8,4]")
    other.page.close()


def test_streamlit_runs_app_py_with_the_checkout_s_settings(context):
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    with serving(command, port, Path(__file__).parents[2]) as address, context.new_page() as page:
        page.emulate_media(color_scheme="dark")
        app = App(page, address)
        app.open()
        assert page.evaluate("foldlens.viewer('main').stage.theme.colour('canvas')") == "rgb(17, 19, 25)"
        assert app.complaints == []
