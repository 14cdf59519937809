"""The Playground page: type a graph, and see its shapes, costs and rewrites."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.saving import serialize
from graphviz_core.explain.run.catalogue import catalogue
from graphviz_core.ir.wording import plural, printable
from graphviz_core.rewriting.timeline import Step
from graphviz_core.ui import workbench
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.canvas import canvas, place_of, send_to
from graphviz_core.ui.widgets import plain
from graphviz_core.view.pages.playground import (
    MAX_LINK_LENGTH,
    Playground,
    cutout_text,
    pack,
    sample_text,
    unpack,
)
from graphviz_core.view.pages.samples import samples
from graphviz_core.view.place import Place

CANVAS = "playground"
MOST_LISTED = 8
SYNTAX = """\
x = float32[None, 3]            # an input; None leaves a size open
c = Const([1.0, 2.0, 3.0])      # 1.0 is a float, and 1 an integer
y = Mul(x, c)                   # any TensorFlow op, by its name
s = Sum(y, [1], keep_dims=True) # a literal becomes a constant
p = Split(1, y, num_split=3)
z = AddV2(p[0], p[2])           # one of several outputs
block.r = Relu(z, after=[s])    # a scope, and a control input
"""


def show(tab: BrowserTab) -> None:
    playground = playground_of(tab)
    column, beside = workbench.split_window()
    with column:
        with st.container(horizontal=True, horizontal_alignment="distribute", gap="xsmall"):
            _start_menu(tab, playground)
            with st.popover("Syntax"):
                workbench.listing(SYNTAX)
            _download_menu(playground)
            _share_menu(tab, playground)
        workbench.editor(
            f"playground-text-{playground.starts}", playground.text, playground.edit, least_lines=14
        )
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.button("Run", type="primary", help="Ctrl+Enter")  # leaving the editor is what runs it
            st.caption("Profile", width="stretch", text_alignment="right")
            _profile_choice(playground)
        _report(playground)
    with beside:
        viewer = playground.sketch.viewer
        if st.session_state.get("playground-viewer") != viewer.id:  # its steps and nodes may be others
            st.session_state["playground-viewer"] = viewer.id
            send_to(CANVAS, Place(place_of(CANVAS).page))
        canvas(viewer, CANVAS, height="stretch")


def playground_of(tab: BrowserTab) -> Playground:
    """That of this tab. It starts on the graph in the link, if there is one."""
    if "playground-state" not in st.session_state:
        st.session_state["playground-state"] = fresh = Playground(tab.document.options.rules)
        if packed := tab.state.choice("graph"):
            fresh.start(partial(unpack, packed), tab.state.choice("profile", "safe"))
    playground: Playground = st.session_state["playground-state"]
    return playground


def _start_menu(tab: BrowserTab, playground: Playground) -> None:
    entries, document = catalogue(playground.rules), tab.document
    with st.popover("Start from", key=f"start-{playground.starts}"), st.container(width=340):
        _offer(
            "A sample", list(samples()), lambda name: playground.start(partial(sample_text, samples()[name]))
        )
        _offer(
            "The example of a rule",
            [name for name, entry in entries.items() if entry.rule.example],
            lambda name: playground.start(lambda: entries[name].rule.example, entries[name].example_profile),
        )
        with st.form(f"cutout-{playground.starts}", border=False):
            label = f"A cut-out of {plain(document.source.name)}, around the node"
            node = st.text_input(label, tab.state.place().node or "", placeholder="The name of a node")
            if st.form_submit_button("Cut it out"):
                with st.spinner("Cutting…"):
                    playground.start(partial(cutout_text, document.viewer, node), document.options.profile)
                st.rerun()


def _offer(label: str, names: list[str], start: Callable[[str], None]) -> None:
    def chosen() -> None:
        name, st.session_state[label] = st.session_state[label], None
        if name:
            start(name)

    st.selectbox(label, names, index=None, key=label, on_change=chosen, placeholder="Choose one")


def _download_menu(playground: Playground) -> None:
    sketch = playground.sketch
    as_graphdef = partial(serialize, sketch.history.model, "graph.pbtxt")
    with st.popover("Download"):
        st.download_button(
            "As written (.fl)", lambda: playground.text, "graph.fl", on_click="ignore", width="stretch"
        )
        st.download_button(
            "As a GraphDef (.pbtxt)", as_graphdef, "graph.pbtxt", on_click="ignore", width="stretch"
        )


def _share_menu(tab: BrowserTab, playground: Playground) -> None:
    """The address bar holds the graph too, so that a reload loses nothing."""
    packed = pack(playground.text)
    query = {"graph": packed, "profile": playground.profile} if packed else {}
    tab.choose(graph=query.get("graph"), profile=query.get("profile"))
    with st.popover("Share"), st.container(width=380):
        if packed:
            st.caption(
                "The link holds the whole graph. It opens for anyone who runs foldlens at this address."
            )
            st.code(f"{st.context.url}?{urlencode({'page': 'playground'} | query)}", language=None)
        else:
            st.caption(
                f"A link holds {MAX_LINK_LENGTH:,} characters, which is too few. Download the graph instead."
            )


def _profile_choice(playground: Playground) -> None:
    st.session_state["playground-profile"] = playground.profile
    st.segmented_control(
        "Profile",
        list(dialect_named().profiles),
        required=True,
        key="playground-profile",
        on_change=lambda: playground.edit(playground.text, st.session_state["playground-profile"]),
        label_visibility="collapsed",
    )


def _report(playground: Playground) -> None:
    if playground.mistake:
        workbench.show_mistake(playground.mistake, playground.text)
        st.caption("The drawing is of the last graph that could be read.")
        return
    for diagnostic in playground.sketch.viewer.inspection.diagnostics[:MOST_LISTED]:
        tone: workbench.Tone = "bad" if diagnostic.severity == "error" else "unsure"
        title = f"{diagnostic.severity.capitalize()} at {printable(diagnostic.node)}"
        workbench.verdict(tone, title, workbench.paragraph(diagnostic.message))
    for miss in playground.lost[:MOST_LISTED]:
        title = f"{miss.rule.name} no longer fires at {printable(miss.node.name)}"
        workbench.verdict("unsure", title, workbench.checklist(miss.conditions[-1:]))
    _list_rewrites(playground.sketch.rewrites)


def _list_rewrites(steps: list[Step]) -> None:
    title = plural(len(steps), "rewrite") if steps else "No rule fires. Click a node to see why."
    with st.container(key="fired", gap=None):
        workbench.prose(f"<h3>{title}</h3>")
        for step in steps[:MOST_LISTED]:
            label = f":primary[{plain(step.rule)}] at {plain(step.node)}" + " :orange[(!)]" * bool(
                step.caution
            )
            place = Place("rewrites", step.index)
            st.button(
                label, key=f"fired-{step.index}", type="tertiary", on_click=send_to, args=(CANVAS, place)
            )
        if len(steps) > MOST_LISTED:
            st.caption(f"and {len(steps) - MOST_LISTED:,} more, under Rewrites")
