"""The Rules page: the catalogue, with each rule's example and near miss in the stepper."""

from html import escape

import streamlit as st

from graphviz_core.dialects import DIALECTS
from graphviz_core.explain.run.catalogue import Entry, catalogue, full_catalogue
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ui import workbench
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.canvas import canvas
from graphviz_core.ui.screens.playground import open_in_playground
from graphviz_core.ui.widgets import bound, plain
from graphviz_core.view.pages.lesson_pictures import Picture
from graphviz_core.view.pages.rule_search import find_rules
from graphviz_core.view.viewer import ModelViewer

EXAMPLE, NEAR_MISS, SOURCE = "Example", "Near miss", "Source"
FIRST_RULE = "fold-node"


def show(tab: BrowserTab) -> None:
    column, beside = workbench.split_window()
    with st.container(key="rule-list"):
        entry = _choose_rule(tab, catalogue(tab.document.options.rules, _choose_dialect(tab)))
    graphs = {EXAMPLE: entry.rule.example, NEAR_MISS: entry.rule.near_miss}
    parts = [*(part for part, text in graphs.items() if text), SOURCE]
    with column:
        _describe(entry, full_catalogue(tab.document.options.rules)[entry.rule.name])
        bar = st.container(horizontal=True, wrap=False, vertical_alignment="center", gap=None)
        part = bar.segmented_control(
            "Show", parts, default=parts[0], required=True, label_visibility="collapsed"
        )
    if part == SOURCE:
        with beside, st.container(key="source"):
            workbench.prose(f"<small>{escape(entry.location)}</small>")
            st.code(entry.source, wrap_lines=True)
        return
    bar.space("stretch")
    bar.button(
        "Edit",
        type="tertiary",
        icon=":material/edit:",
        on_click=open_in_playground,
        args=(tab, graphs[part], entry.example_profile),
    )
    with column:
        st.code(graphs[part], wrap_lines=True)
        try:
            _show_conditions(entry, part)
            picture = _picture(entry, graphs[part])
        except FoldlensError as error:  # a user's rule, or its example, is broken
            workbench.verdict("bad", str(error))
            return
    with beside:
        canvas(picture.viewer, "rules", height="stretch", start=picture.place, panel=False)


def _choose_dialect(tab: BrowserTab) -> str:
    """That of the open model, until another is chosen."""
    chosen = next(n for n in (tab.state.choice("dialect"), tab.document.model.dialect.name) if n in DIALECTS)
    choice = bound("rule-dialect", chosen, lambda name: tab.go("rules", dialect=name))
    st.segmented_control(
        "Dialect", DIALECTS, required=True, label_visibility="collapsed", width="stretch", **choice
    )
    return chosen


def _choose_rule(tab: BrowserTab, entries: dict[str, Entry]) -> Entry:
    rules = [entry.rule for entry in entries.values()]

    def search(typed: str) -> None:
        best = find_rules(rules, typed)[:1] if typed.strip() else []
        tab.choose(search=typed, rule=best[0] if best else tab.state.choice("rule"))

    typed = bound("rule-search", tab.state.choice("search"), search)
    st.text_input(
        "Search", placeholder="Search by rule or op", live=True, label_visibility="collapsed", **typed
    )
    found = find_rules(rules, tab.state.choice("search"))
    chosen = next(name for name in [tab.state.choice("rule"), FIRST_RULE, *entries] if name in entries)
    tab.choose(rule=chosen)
    if not found:
        st.caption("No rule matches.")
        return entries[chosen]
    labels = {name: plain(name) + " :orange[(!)]" * bool(entries[name].rule.caution) for name in found}
    choice = bound("rule", chosen if chosen in found else None, lambda name: tab.go("rules", rule=name))
    st.radio(
        "Rule", labels, None, labels.__getitem__, label_visibility="collapsed", width="stretch", **choice
    )
    st.caption(":orange[(!)] can change results")
    return entries[chosen]


def _describe(entry: Entry, in_each_dialect: list[Entry]) -> None:
    rule = entry.rule
    workbench.heading(rule.title, rule.name + " · your own" * entry.is_own)
    facts = {
        "Ops": ", ".join(sorted(rule.ops)) or "any",
        "Pass": entry.pass_name,
        "Dialects": ", ".join(each.dialect.title for each in in_each_dialect),
        "Profiles": ", ".join(entry.profiles),
    }
    if not rule.caution:
        facts["Results"] = "no change is declared" if entry.is_own else "stay the same"
    rows = "".join(f"<dt>{name}</dt><dd>{escape(words)}</dd>" for name, words in facts.items())
    workbench.prose(f"{workbench.paragraph(rule.summary)}<dl>{rows}</dl>")
    if rule.caution:
        is_guarded = "safe" in entry.profiles and not entry.is_own
        title = "It can change results" + ", though never under safe" * is_guarded
        workbench.verdict("unsure", title, workbench.paragraph(rule.caution))


def _show_conditions(entry: Entry, part: str) -> None:
    conditions = entry.conditions if part == EXAMPLE else list(filter(None, [entry.missed_condition]))
    if conditions:
        title = "Why it fires" if part == EXAMPLE else "Why it does not fire"
        workbench.prose(f"<h3>{title}, under {entry.example_profile}</h3>{workbench.checklist(conditions)}")


def _picture(entry: Entry, graph: str) -> Picture:
    pictures: dict[tuple[str, str], Picture] = st.session_state.setdefault("rule-pictures", {})
    if (entry.rule.name, graph) not in pictures:
        history = entry.fold(graph)
        steps = [step.index for step in history.steps if step.rule == entry.rule.name]
        pictures[entry.rule.name, graph] = Picture(ModelViewer.of(history), steps[0] if steps else 0)
    return pictures[entry.rule.name, graph]
