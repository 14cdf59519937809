"""The Playground page: type a graph, and see its shapes, costs and rewrites."""

from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from graphviz_core.dialects import DIALECTS, dialect_named
from graphviz_core.explain.run.catalogue import catalogue
from graphviz_core.ir.wording import plural, printable
from graphviz_core.rewriting.timeline import Step
from graphviz_core.ui import storage, workbench
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.canvas import canvas
from graphviz_core.ui.editor import editor, show_mistake
from graphviz_core.ui.widgets import bound, plain
from graphviz_core.view.pages import saved_work
from graphviz_core.view.pages.graph_links import MAX_LINK_LENGTH, pack, unpack
from graphviz_core.view.pages.playground import Playground, cutout_text, first_graph, sample_text
from graphviz_core.view.pages.samples import samples
from graphviz_core.view.place import Place

CANVAS = "playground"
MOST_LISTED = 8


def show(tab: BrowserTab) -> None:
    column, beside = workbench.split_window()
    if (entries := storage.stored(tab)) is None:
        return
    playground = _playground(tab, entries)
    with column:
        with st.container(horizontal=True, wrap=False, horizontal_alignment="distribute", gap="xsmall"):
            _start_menu(tab, playground)
            with st.popover("Syntax"):
                workbench.listing(playground.dialect.opset().notation.cheat_sheet)
            _download_menu(playground)
            _share_menu(tab, playground)
        key = f"playground-text-{playground.starts}"
        editor(key, playground.text, playground.edit, playground.mistake, least_lines=14)
        _run_bar(playground)
        with st.container(key="outcome"):
            _report(tab, playground)
    with beside:
        viewer, shown = playground.sketch.viewer, tab.connections.get(CANVAS)
        if shown is None or shown.viewer is not viewer:  # its steps and nodes may be others
            tab.move(CANVAS, Place(tab.state.place(CANVAS).page))
        canvas(viewer, CANVAS, height="stretch")
    storage.store(saved_work.save_playground(playground), saved_work.PLAYGROUND_TEXT, playground.starts)


def open_in_playground(tab: BrowserTab, text: str, profile: str) -> None:
    """For another page. The text is taken up once the browser has told what it replaces."""
    st.session_state["playground-offer"] = text, profile
    tab.go("playground", graph=None, profile=None)


def _playground(tab: BrowserTab, entries: Mapping[str, str]) -> Playground:
    """That of this tab. A graph in the address that it did not put there is from a link, or from Back."""
    session = st.session_state
    if "playground-state" not in session:
        session["playground-state"] = Playground(tab.document.model.dialect, tab.document.options.rules)
        link = saved_work.restore_playground(session["playground-state"], entries)
        session["playground-link"] = link, session["playground-state"].profile
    playground: Playground = session["playground-state"]
    link, profile = tab.state.choice("graph"), tab.state.choice("profile", "safe")
    if offer := session.pop("playground-offer", None):
        playground.start(lambda: offer[0], offer[1])
    elif link and (link, profile) != session["playground-link"]:
        playground.start(partial(unpack, link), profile)
    link = pack(playground.text) or ""
    session["playground-link"] = link, playground.profile
    tab.choose(graph=link, profile=link and playground.profile)
    return playground


def _start_menu(tab: BrowserTab, playground: Playground) -> None:
    document, key = tab.document, f"start-{playground.starts}"
    with st.popover("Start from", key=key), st.container(width=340):
        chosen = st.segmented_control(
            "Dialect", DIALECTS, default=playground.dialect.name, required=True, key=f"{key}-dialect"
        )
        dialect = dialect_named(chosen)
        st.button(
            f"A small {dialect.title} graph",
            width="stretch",
            on_click=playground.start,
            args=(partial(first_graph, dialect),),
        )
        entries = catalogue(playground.rules, dialect.name)
        _offer(
            "The example of a rule",
            sorted(name for name, entry in entries.items() if entry.rule.example),
            lambda name: playground.start(lambda: entries[name].rule.example, entries[name].example_profile),
        )
        _offer(
            "A sample", list(samples()), lambda name: playground.start(partial(sample_text, samples()[name]))
        )
        with st.form(f"{key}-cutout", border=False):
            label = f"A cut-out of {plain(document.source.name)}, around the node"
            node = st.text_input(label, tab.state.place().node or "", placeholder="The name of a node")
            if st.form_submit_button("Cut it out"):
                with st.spinner("Cutting…"):
                    playground.start(partial(cutout_text, document.viewer, node), document.options.profile)
                st.rerun()


def _offer(label: str, names: list[str], start: Callable[[str], None]) -> None:
    choice = bound(label, None, lambda name: start(name) if name else None)
    st.selectbox(label, names, index=None, placeholder="Choose one", **choice)


def _download_menu(playground: Playground) -> None:
    dialect = playground.dialect
    labels = {".fl": "As written", **dict.fromkeys(dialect.writers, f"As {dialect.title} reads it")}
    with st.popover("Download"), st.container(width=240):
        for ending, label in labels.items():
            st.download_button(
                f"{label} ({ending})",
                partial(playground.download, f"graph{ending}"),
                f"graph{ending}",
                on_click="ignore",
                disabled=bool(playground.mistake) and ending != ".fl",
                width="stretch",
            )
        if playground.mistake:
            st.caption("The text has a mistake, so it can only be saved as it is written.")


def _share_menu(tab: BrowserTab, playground: Playground) -> None:
    with st.popover("Share"), st.container(width=380):
        if link := tab.state.choice("graph"):
            query = urlencode({"page": "playground", "graph": link, "profile": playground.profile})
            st.caption(
                "The link holds the whole graph. It opens for anyone who runs foldlens at this address."
            )
            st.code(f"{st.context.url}?{query}", language=None)
        else:
            st.caption(
                f"A link holds {MAX_LINK_LENGTH:,} characters, which is too few. Download the graph instead."
            )


def _run_bar(playground: Playground) -> None:
    with st.container(key="run-bar", horizontal=True, wrap=False, vertical_alignment="center"):
        st.button("Run", type="primary", help="Ctrl+Enter")  # leaving the editor is what runs it
        if playground.replaced:
            st.button(
                "Undo", type="tertiary", help="Bring back the graph that you typed", on_click=playground.undo
            )
        st.space("stretch")
        choice = bound(
            "playground-profile", playground.profile, lambda p: playground.edit(playground.text, p)
        )
        profiles = list(dict.fromkeys([*playground.dialect.profiles, playground.profile]))
        st.segmented_control("Profile", profiles, required=True, label_visibility="collapsed", **choice)


def _report(tab: BrowserTab, playground: Playground) -> None:
    if playground.refusal:
        workbench.verdict("bad", str(playground.refusal))
    if playground.mistake:
        show_mistake(playground.mistake, playground.text)
        st.caption("The drawing is of the last graph that could be read.")
        return
    for diagnostic, line, meant in list(playground.sketch.problems())[:MOST_LISTED]:
        tone: workbench.Tone = "bad" if diagnostic.severity == "error" else "unsure"
        title = f"{diagnostic.severity.capitalize()} at {printable(diagnostic.node)}"
        message = f"{diagnostic.message}. Did you mean {meant!r}?" if meant else diagnostic.message
        workbench.verdict(tone, f"{title}, line {line}" if line else title, workbench.paragraph(message))
    for miss in playground.lost[:MOST_LISTED]:
        title = f"{miss.rule.name} no longer fires at {printable(miss.node.name)}"
        workbench.verdict("unsure", title, workbench.checklist(miss.conditions[-1:]))
    _list_steps(tab, playground.sketch.steps)


def _list_steps(tab: BrowserTab, steps: list[Step]) -> None:
    tidying = sum(step.is_housekeeping for step in steps)
    counts = [(len(steps) - tidying, "rewrite"), (tidying, "clean-up")]
    title = " and ".join(plural(*each) for each in counts if each[0])
    with st.container(key="fired", gap=None):
        workbench.prose(f"<h3>{title or 'No rule fires. Click a node to see why.'}</h3>")
        for step in steps[:MOST_LISTED]:
            rule = f":{'gray' if step.is_housekeeping else 'primary'}[{plain(step.label)}]"
            inside = f" in {plain(step.function)}" if step.function else ""
            st.button(
                f"{rule} at {plain(step.node)}{inside}" + " :orange[(!)]" * bool(step.caution),
                key=f"fired-{step.index}",
                type="tertiary",
                on_click=tab.move,
                args=(CANVAS, Place.at(step.index)),
            )
        if len(steps) > MOST_LISTED:
            st.caption(f"and {len(steps) - MOST_LISTED:,} more, under Rewrites")
