"""The canvas talks to Python at moments of its own choosing, which must not disturb the rest of the page."""

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

pytestmark = pytest.mark.browser

ASK = "foldlens.viewer('{}').answers.prefetch([{{ kind: 'search', text: 'anything' }}])"
CLICK = "document.querySelector('.st-key-tab-rules button').click()"


def wait_until_silent(app, key):
    app.page.wait_for_timeout(1000)  # the canvas reports its place after a delay
    app.page.wait_for_function("(key) => !foldlens.viewer(key).answers.busy", arg=key)


@pytest.mark.parametrize("order", ["{ask}; {click}", "{click}; {ask}"])
def test_a_click_in_the_same_tick_as_a_question_is_not_lost(app, order):
    app.open()
    app.step_count()
    wait_until_silent(app, "main")
    app.page.evaluate(order.format(ask=ASK.format("main"), click=CLICK))
    expect(app.page.locator(".st-key-tab-rules button:visible")).to_have_attribute("kind", "primary")


@pytest.mark.parametrize(
    "commit",
    [
        "editor.blur()",
        "editor.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', ctrlKey: true, bubbles: true }))",
    ],
    ids=["leaving", "enter"],
)
def test_an_edit_in_the_same_tick_as_a_question_is_not_lost(app, commit):
    app.open("?page=learn&lesson=05-size-one-axes")
    app.press("Challenge")
    editor = app.page.get_by_role("textbox", name="The graph", exact=True)
    expect(editor).not_to_be_empty()
    editor.fill("x = (")
    wait_until_silent(app, "learn")
    editor.evaluate(f"(editor) => {{ {ASK.format('learn')}; {commit}; }}")
    expect(app.page.locator(".verdict")).to_contain_text("Line 1")


def test_the_end_of_folding_leaves_the_downloads_as_they_are(app):
    """Each full rerun withdraws their files and offers new ones, so a press at that moment would fail."""
    offered = []

    def note_offer(frame):
        button = ForwardMsg.FromString(frame).delta.new_element.download_button
        if "HTML page" in button.label:
            offered.append(button.deferred_file_id)

    app.page.on("websocket", lambda socket: socket.on("framereceived", note_offer))
    app.open()
    assert app.step_count() == str(app.page.evaluate("foldlens.viewer('main').stepper.run.total"))
    wait_until_silent(app, "main")
    assert len(offered) == 1
