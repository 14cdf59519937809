"""The generated pages of docs/ say what the code declares today."""

import pytest

from scripts.generate_docs import DOCS, PAGES


@pytest.mark.parametrize("page", PAGES)
def test_page_is_current(page):
    is_current = (DOCS / page).read_text(encoding="utf-8") == PAGES[page]()
    assert is_current, "Run `python scripts/generate_docs.py`"
