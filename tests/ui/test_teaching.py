"""The Learn, Playground and Rules pages, as a student uses them."""

import re
from urllib.parse import urlsplit

import onnx
import pytest
from playwright.sync_api import expect

from graphviz_core.dialects.loading import load
from tests.lessons.folders import TEXT, write_lesson
from tests.ui.driver import App, foldlens_view

pytestmark = pytest.mark.browser


@pytest.fixture
def app(app):
    app.page.set_viewport_size({"width": 1280, "height": 720})  # a projector
    return app


def lesson_list(app):
    return app.page.get_by_role("combobox", name="Lesson")


def reload(app):
    app.page.reload()
    app.wait_for_picture()


def verdict(app):
    return app.page.locator(".st-key-column .verdict")


def editor(app):
    return app.page.get_by_role("textbox", name="The graph", exact=True)


def type_over(app, old, new):
    expect(editor(app)).to_have_value(re.compile(re.escape(old)))  # a new editor is empty for a frame
    editor(app).fill(editor(app).input_value().replace(old, new))


def edit(app, old, new):
    type_over(app, old, new)
    editor(app).press("Control+Enter")


def download(app, label):
    with app.page.expect_download() as started:
        app.page.get_by_role("button", name=label).filter(visible=True).click()
    return started.value


def test_a_student_finishes_a_lesson(app):
    app.open("?page=learn&lesson=05-size-one-axes")
    assert app.cards(key="learn")["swap"]["shape"] == "[hidden]"
    app.press("Next")
    answer = app.page.get_by_role("textbox", name="Your answer")
    answer.fill("[1, 4, 2, 1]")
    app.press("Check")
    expect(verdict(app)).to_contain_text("Not met: axis 0 has size 1")
    answer.fill("4, 1, 2, 1")
    answer.press("Enter")
    expect(verdict(app)).to_contain_text("Right")
    app.page.wait_for_function(
        "foldlens.viewer('learn').stage.cardFor((card) => card.shape?.replaceAll(' ', '') === '[4,1,2,1]')"
    )

    app.press("Next")
    choices = app.page.locator(".st-key-choices")
    for name in ("ends", "shuffle", "flip"):
        choices.get_by_text(name).click()
    app.press("Check")
    expect(verdict(app)).to_contain_text("Not met: reversed axis 2 has size 1")
    choices.get_by_text("flip").click()
    app.press("Check")
    expect(verdict(app)).to_contain_text("Right")
    app.wait_for_step(1)

    app.press("Next")
    edit(app, "1, 4, 2, 1]", "1, 4, 1, 1]")
    expect(verdict(app)).to_contain_text("Not met: axis 1, which moves, has size 1")
    app.press("Start again")
    expect(verdict(app)).to_have_count(0)
    type_over(app, "1, 4, 2, 1]", "1, 1, 2, 1]")
    app.press("Check")
    expect(verdict(app)).to_contain_text("Solved")
    expect(app.page.locator(".st-key-stages").get_by_text("✓")).to_have_count(3)
    edit(app, "1, 1, 2, 1]", "1, 3, 2, 1]")
    expect(verdict(app)).to_contain_text("Solved earlier")

    app.press("Next lesson")
    expect(app.page.get_by_role("heading", name="Why a dropped input")).to_be_visible()
    expect(app.page).to_have_url(re.compile("lesson=06"))
    app.page.go_back()
    type_over(app, "1, 3, 2, 1]", "1, 5, 2, 1]")  # and not checked
    reload(app)
    expect(editor(app)).to_have_value(re.compile(r"1, 5, 2, 1"))
    expect(app.page.locator(".st-key-stages").get_by_text("✓")).to_have_count(3)
    expect(lesson_list(app)).to_have_value("✓ 5. Rewrites over axes of size 1")

    app.press("Read")
    app.press("Clear my answers")
    expect(app.page.locator(".st-key-stages").get_by_text("✓")).to_have_count(0)
    reload(app)
    expect(lesson_list(app)).to_have_value("5. Rewrites over axes of size 1")


def test_a_lesson_is_chosen_from_the_list_and_back_returns_to_the_last(app):
    app.open("?page=learn&lesson=02-folding-feeds-folding")
    for _ in range(2):
        lesson_list(app).click()
        app.page.get_by_role("option", name="3. Shapes as constants").click()
        expect(app.page.get_by_role("heading", name="Shapes as constants")).to_be_visible()
        expect(app.page).to_have_url(re.compile("lesson=03"))
        app.page.go_back()
        expect(app.page.get_by_role("heading", name="Folding feeds folding")).to_be_visible()
        expect(lesson_list(app)).to_have_value("2. Folding feeds folding")


def test_a_bound_is_no_answer_and_a_hidden_cost_says_so(app):
    app.open("?page=learn&lesson=07-convolution-costs&stage=2")
    assert app.cards(key="learn")["conv"]["costs"]["ops"]["text"] == "cost hidden"
    answer = app.page.get_by_role("textbox", name="Your answer")
    answer.fill("over 1")
    answer.press("Enter")
    expect(verdict(app)).to_contain_text("exact count")
    answer.fill("2 × 6² × 108")
    answer.press("Enter")
    expect(verdict(app)).to_contain_text("Right")


def test_the_longest_challenge_has_its_verdict_in_sight_beside_a_larger_drawing(app):
    app.open("?page=learn&lesson=11-loops&stage=3")
    edit(app, "Square(limit)", "Identity(limit)")
    expect(verdict(app)).to_contain_text("Not yet")
    expect(verdict(app)).to_be_in_viewport(ratio=0.99)
    said, footer, drawing = (
        each.bounding_box()
        for each in (verdict(app), app.page.locator(".st-key-footer"), app.page.locator(".stage"))
    )
    assert said["y"] + said["height"] <= footer["y"]
    assert drawing["width"] * drawing["height"] > 1280 * 720 / 2


def test_a_trace_is_stepped_through_before_its_question_is_answered(app):
    app.open("?page=learn&lesson=16-reading-a-trace&stage=1")
    app.wait_for_step(1)
    choices = app.page.locator(".st-key-choices")
    choices.get_by_text("ConstantFolding").click()
    app.press("Check")
    expect(verdict(app)).to_contain_text("its steps are at wt")
    choices.get_by_text("MatMulAddFusion").click()
    app.press("Check")
    expect(verdict(app)).to_contain_text("Right")
    app.wait_for_step(4)


def test_a_handout_steps_offline(app, tmp_path):
    app.open("?page=learn&lesson=02-folding-feeds-folding")
    download(app, "Handout").save_as(tmp_path / "handout.html")
    app.page.goto((tmp_path / "handout.html").as_uri())
    explanation = app.page.get_by_text("3.5 + 0.5 is 4")
    expect(explanation).to_be_hidden()
    app.page.get_by_text("Answer", exact=True).nth(1).click()
    expect(explanation).to_be_visible()
    app.page.locator("iframe").scroll_into_view_if_needed()
    stepper = app.page.frame_locator("iframe").locator("[data-foldlens=drawn]")
    expect(stepper).to_have_attribute("data-step", "1")
    stepper.click()
    app.page.keyboard.press("ArrowRight")
    expect(stepper).to_have_attribute("data-step", "4")  # steps 2 and 3 only remove what step 1 left unused


def test_a_teachers_folder_loads_although_one_lesson_is_broken(context, tmp_path):
    write_lesson(tmp_path, "broken", TEXT.replace("[2, 6]", "[2, 3]"))
    write_lesson(tmp_path, "whole", TEXT.replace("*this*", "<b id=markup>this</b>"))
    with foldlens_view(tmp_path, "--lessons=.") as address, context.new_page() as page:
        App(page, address).open("?page=learn&lesson=whole")
        expect(page.get_by_text("Read <b id=markup>this</b>.")).to_be_visible()
        page.get_by_text("1 lesson could not be loaded").click()
        expect(page.get_by_text("broken.md: line 5: its answer is wrong")).to_be_visible()


def test_a_graph_is_edited_until_a_rule_stops_firing(app):
    app.open("?page=playground")
    fired = app.page.locator(".st-key-fired")
    fired.get_by_role("button", name="at scale").click()
    expect(app.panel).to_contain_text("fold-node")
    expect(fired).to_contain_text("at swap")
    edit(app, "None, 1, 1, 8", "None, 1, 2, 8")
    expect(verdict(app)).to_contain_text("trivial-transpose no longer fires at swap")
    expect(verdict(app)).to_contain_text("Not met: axis 2, which moves, has size 1")
    expect(fired).not_to_contain_text("at swap")


def test_a_mistake_is_pointed_at_and_the_last_good_drawing_stays(app):
    app.open("?page=playground")
    editor(app).fill("x = float32[3]\nfirst = Relu(x)")
    app.press("Run")
    app.wait_for_card("first", "playground")
    edit(app, "first = Relu(x)", "second = Rleu(x)  # <b>")
    expect(verdict(app)).to_contain_text("Line 2, column 10")
    expect(verdict(app)).to_contain_text("Did you mean 'Relu'?")
    expect(verdict(app)).to_contain_text("# <b>")
    assert set(app.cards(key="playground")) == {"x", "first"}
    expect(editor(app)).to_have_css(
        "background-image", re.compile("%3E2%3C/text.*rect")
    )  # numbered and marked
    menu = app.open_menu("Download")
    expect(menu.get_by_role("button", name=".pbtxt").filter(visible=True)).to_be_disabled()
    assert "Rleu" in download(app, ".fl").path().read_text("utf-8")


def test_a_link_opens_in_another_process_and_its_graph_is_downloaded(app, context, tmp_path):
    text = "größe = float32[2]\ny = Mul(größe, 0.0)"
    app.open("?page=playground")
    editor(app).fill(text)
    app.press("Run")
    app.wait_for_card("größe", "playground")
    app.page.get_by_text("aggressive", exact=True).click()
    expect(app.page.locator(".st-key-fired")).to_contain_text("1 rewrite")
    link = app.open_menu("Share").locator("code")
    expect(link).to_contain_text("profile=aggressive")

    with foldlens_view(tmp_path) as address, context.new_page() as page:
        other = App(page, address)
        other.open("?" + urlsplit(link.inner_text()).query)
        expect(editor(other)).to_have_value(text)
        expect(page.locator(".st-key-fired")).to_contain_text("1 rewrite")
        other.open_menu("Download")
        assert download(other, ".fl").path().read_text("utf-8") == text
        assert load(download(other, ".pbtxt").path().read_bytes()).main["y"].op == "Mul"


def test_a_typed_graph_outlasts_a_reload_and_comes_back_after_it_is_replaced(app):
    app.open("?page=playground")
    type_over(app, "Const(16.0)", "Const(25.0)")  # and not run
    reload(app)
    expect(editor(app)).to_have_value(re.compile(r"25\.0"))
    app.open("?page=rules&rule=drop-idle-control")
    app.page.get_by_role("button", name="Edit").click()
    expect(app.page.locator(".st-key-fired")).to_contain_text(re.compile("drop.+idle.+control at y"))
    app.press("Undo")
    expect(editor(app)).to_have_value(re.compile(r"25\.0"))


def test_an_onnx_graph_has_its_own_profiles_and_downloads(app):
    app.open("?page=playground")
    app.open_menu("Start from").get_by_text("onnx", exact=True).click()
    app.press("A small ONNX graph")
    expect(editor(app)).to_have_value(re.compile(r'dialect\("onnx"'))
    expect(app.page.locator(".st-key-run-bar")).not_to_contain_text("grappler")
    expect(app.page.locator(".st-key-fired")).to_contain_text("at scale")
    app.open_menu("Download")
    onnx.checker.check_model(download(app, "(.onnx)").path().read_bytes(), full_check=True)


def test_a_damaged_link_says_so(app):
    app.open("?page=playground&graph=eNqrULBV")
    expect(verdict(app)).to_contain_text("damaged")


def test_the_playground_starts_from_a_cut_out_of_the_open_model(app):
    app.open("?page=playground")
    app.open_menu("Start from").get_by_placeholder("The name of a node").fill("head/swap")
    app.press("Cut it out")
    expect(app.page.locator(".st-key-fired")).to_contain_text("at head/swap")
    assert "Transpose" in editor(app).input_value()


def test_a_rule_is_found_stepped_and_taken_to_the_playground(app):
    app.open("?page=rules")
    column = app.page.locator(".st-key-column")
    search = app.page.get_by_placeholder("Search by rule or op")
    search.fill("mul by one")
    expect(column.locator(".kicker")).to_have_text("mul-by-one")
    expect(column.locator("dl")).to_contain_text("Passconstant-foldingDialectsTensorFlow, ONNX")
    search.fill("reversev2")
    expect(column).to_contain_text("Drop a reversal that moves nothing")
    expect(column).to_contain_text("reversed axis 3 has size 1")
    app.wait_for_step(1)
    column.get_by_text("Source").click()
    expect(app.page.locator(".st-key-source")).to_contain_text("def trivial_reverse")
    column.get_by_text("Near miss").click()
    expect(column).to_contain_text("Not met: reversed axis 1 has size 1")
    app.wait_for_step(0)
    column.get_by_role("button", name="Edit").click()
    expect(editor(app)).to_have_value("x = float32[1, 2, 4, 1]\ny = ReverseV2(x, [0, 1])")
