"""Finding a rule by its words."""

import pytest

from graphviz_core.dialects import dialect_named
from graphviz_core.view.pages.rule_search import find_rules

RULES = dialect_named().rules


@pytest.mark.parametrize(
    ("typed", "best"),
    [
        ("mul by one", "mul-by-one"),
        (" One_MUL ", "mul-by-one"),
        ("static shape", "static-shape"),
        ("reversev2", "trivial-reverse"),
    ],
)
def test_the_best_match_comes_first(typed, best):
    assert find_rules(RULES.values(), typed)[0] == best


def test_no_words_find_every_rule_and_a_stray_word_finds_none():
    assert find_rules(RULES.values(), "") == sorted(RULES)
    assert find_rules(RULES.values(), "mul by zebra") == []
