"""What the canvas paints, on the screen of a projector."""

import pytest
from playwright.sync_api import expect

from graphviz_core.cli import main

pytestmark = pytest.mark.browser

# Each canvas keeps the texts of its latest frame, with their sizes in pixels on the screen.
RECORD_TEXT = """{
    const { prototype } = CanvasRenderingContext2D;
    const { clearRect, fillText } = prototype;
    prototype.clearRect = function (...box) {
        this.canvas.painted = [];
        clearRect.apply(this, box);
    };
    prototype.fillText = function (text, ...place) {
        const size = parseFloat(this.font.match(/[\\d.]+px/)) * this.getTransform().a / devicePixelRatio;
        this.canvas.painted?.push({ text, size });
        fillText.call(this, text, ...place);
    };
}"""
PANES = """async (key) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const { panes, scene } = foldlens.viewer(key).stage;
    return panes.slice(0, scene.panes.length).map(({ element, sight: [left, top, right, bottom] }) => ({
        painted: element.querySelector("canvas").painted,
        area: element.clientWidth * element.clientHeight,
        whole: left <= 0 && top <= 0 && right >= scene.width && bottom >= scene.height,
    }));
}"""
SMALLEST_IN_PAGE = """(viewer) => Math.min(...[...viewer.querySelectorAll("*")]
    .filter((element) => element.checkVisibility() && element.textContent)
    .map((element) => parseFloat(getComputedStyle(element).fontSize)))"""


@pytest.fixture
def projector(app):
    app.page.set_viewport_size({"width": 1280, "height": 720})
    app.page.add_init_script(RECORD_TEXT)
    return app


def assert_fit_for_a_projector(app, key):
    panes = app.page.evaluate(PANES, key)
    assert [pane["whole"] for pane in panes] == [True, True]
    assert sum(pane["area"] for pane in panes) > 0.45 * 1280 * 720
    assert min(text["size"] for pane in panes for text in pane["painted"]) > 11.95
    assert app.page.locator(".viewer:visible").evaluate(SMALLEST_IN_PAGE) >= 12


def test_cards_stay_after_a_right_answer(projector):
    projector.open("?page=learn&lesson=07-convolution-costs")
    projector.press("Next")
    answer = projector.page.get_by_role("textbox", name="Your answer")
    answer.fill("[batch, 6, 6, 4]")
    answer.press("Enter")
    expect(projector.panel).to_contain_text("[batch,6,6,4]")
    (pane,) = projector.page.evaluate(PANES, "learn")
    assert pane["whole"]
    assert {"image", "conv", "to_image"} <= {text["text"] for text in pane["painted"]}


def test_a_step_in_a_lesson_has_the_room_of_the_panel_until_that_is_asked_for(projector):
    projector.open("?page=learn&lesson=01-what-folding-is")
    projector.press("Next")
    projector.page.locator(".st-key-choices").get_by_text("root").click()
    projector.press("Check")
    projector.wait_for_step(1)
    assert_fit_for_a_projector(projector, "learn")
    projector.press("Details")
    expect(projector.panel.get_by_text("Why it applies")).to_be_visible()


def test_a_wide_step_is_whole_and_legible_and_its_nodes_have_their_fates(projector):
    projector.open("?sample=rewrites_in_a_row.fl&page=rewrites&step=16")
    projector.wait_for_step(16)
    assert_fit_for_a_projector(projector, "main")
    removed = next(name for name, card in projector.cards().items() if card.get("status") == "removed")
    projector.click_card(removed)
    expect(projector.panel).to_contain_text("Folding removes it")


def test_stepping_through_an_onnx_model(projector):
    projector.open("?sample=cnn.onnx&page=rewrites&step=1")
    projector.wait_for_step(1)
    assert_fit_for_a_projector(projector, "main")
    gathered = [projector.cards(side)["/head/Gather_1"] for side in (0, 1)]
    assert [card["op"] for card in gathered] == ["Gather", "Constant"]
    assert gathered[1]["rows"][0]["value"] == "16"  # the channels, though the batch is open

    projector.page.keyboard.press("ArrowRight")
    projector.wait_for_card("/head/Gather_2")
    projector.click_card("/head/Gather_2")
    expect(projector.panel).to_contain_text("/head/Gather_2_output_0")
    expect(projector.panel).to_contain_text("known-element")


def test_an_exported_page_finds_what_cards_and_wires_print(app, tmp_path):
    (tmp_path / "in.fl").write_text("image = float32[8, 56, 56, 64]\nsizes = Shape(image)")
    assert main(["export", str(tmp_path / "in.fl"), "-o", str(tmp_path / "out.html")]) == 0
    app.page.goto((tmp_path / "out.html").as_uri())
    for text, name in [("f32", "image"), ("i32 [4]", "sizes"), ("8×56×56×64", "image")]:
        app.page.get_by_role("textbox", name="Search").fill(text)
        expect(app.page.locator(".matches .scoped")).to_have_text([name])
