"""The comment for a pull request, as a Markdown parser reads it."""

import pytest
from markdown_it import MarkdownIt

import graphviz_core as fl
from graphviz_core.explain.diff.review import Review
from graphviz_core.view.exports.comment import comment
from graphviz_core.view.exports.report import review_card
from tests.explain.diff.networks import torch, torch_proto


def with_input_named(name):
    proto = torch_proto([(8, 1)])
    proto.graph.input[0].name = proto.graph.node[0].input[0] = name
    return fl.load(proto)


@pytest.mark.parametrize(
    "name",
    ["a|b", r"a\|b", "`a``", "<img src=x>", "[a](b)", "@team :smile: #12", "**a** $b$", "www.example.test"],
)
def test_names_stay_text(name):
    text = comment(Review(fl.diff(with_input_named("x"), with_input_named(name))))
    tokens = [each for block in MarkdownIt().enable("table").parse(text) for each in block.children or ()]
    assert name in [token.content for token in tokens if token.type == "code_inline"]
    assert {token.content for token in tokens if token.type == "html_inline"} <= {"<sub>", "</sub>"}


def test_names_stay_text_in_html_too():
    card = review_card(Review(fl.diff(with_input_named("x"), with_input_named("<img src=x>"))))
    assert ("&lt;img src=x&gt;" in card, "<img" in card) == (True, False)


def test_a_long_one_is_cut_to_what_github_takes():
    layers = [(2, seed) for seed in range(500)]
    review = Review(fl.diff(torch(layers), torch(layers, noise=1)))
    assert "… and 488 more weights." in comment(review)
    assert len(comment(review)) < 4000 < len(comment(review, None)) < 65_536
