"""A review in HTML: the card at the top of the Compare page, and the whole page as a file."""

from pathlib import Path

from graphviz_core.explain.diff.review import NUMBERS, Review, Section
from graphviz_core.ir.wording import printable
from graphviz_core.view.exports.page import canvas_parts
from graphviz_core.view.exports.templates import render
from graphviz_core.view.picture.palette import css_variables
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import Viewer

REVIEW_STYLES = Path(__file__).with_name("review.css")
MOST_ROWS = 500
MOST_NODES = 1000  # of each kind


def review_card(review: Review) -> str:
    return _card(review.sections(MOST_ROWS), review)


def report_page(review: Review, pair: Viewer, place: Place | None = None) -> str:
    """It works offline. `pair` draws the two graphs."""
    return render(
        "report.html",
        colours=css_variables(),
        card=review_card(review),
        details=_card(review.details(MOST_NODES)),
        **canvas_parts(pair, place) | {"title": printable(review.title)},
    )


def _card(sections: list[Section], review: Review | None = None) -> str:
    return render("review.html", review=review, sections=sections, numbers=NUMBERS, printable=printable)
