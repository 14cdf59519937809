"""The page that pyvis writes for an inspection."""

from dataclasses import replace

import pytest

import graphviz_core as fl
from graphviz_core.ir.graphs import Graph

MARKUP = '</script></option><img src=x onerror="window.ran=1"><a href=x>'


@pytest.mark.browser
def test_names_stay_text(context):
    model = fl.parse("x = float32[2]")
    model = replace(model, main=Graph.of([replace(model.main["x"], name=MARKUP, op=MARKUP)]))
    network = fl.inspect(model, fetch=[MARKUP]).to_pyvis(select_menu=True, filter_menu=True)
    network.add_node("link", title='<a href="#">Now pyvis takes every title for HTML</a>', level=1)
    page = context.new_page()
    page.route("**/*", lambda route: route.abort())
    page.set_content(network.generate_html())
    assert MARKUP in page.evaluate("name => nodes.get(name).label", MARKUP)
    place = page.evaluate("name => network.canvasToDOM(network.getPosition(name))", MARKUP)
    page.locator("#mynetwork canvas").hover(position=place)
    page.locator(".popup", has_text="Its cost is unknown").wait_for()
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)
    page.close()
