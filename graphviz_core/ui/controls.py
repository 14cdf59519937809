"""The menus of the top bar: what is open, and with which options."""

import re
from dataclasses import replace

import streamlit as st

from graphviz_core.ir.wording import plural, printable
from graphviz_core.session import Options, Source, parse_input, parse_shape
from graphviz_core.ui.navigation import PAGES
from graphviz_core.ui.session import LAUNCH, Session
from graphviz_core.ui.uploads import uploader
from graphviz_core.view.pages.samples import samples

LONGEST_NAME = 26
MOST_FIELDS = 12
MOST_FETCH_CHOICES = 2000


def plain(text: str) -> str:
    """Markdown that shows exactly this text, for a label that holds a name from a file."""
    # The word joiner keeps Streamlit from finding links, emoji and icons in what is left.
    return re.sub(
        r"([!-/:-@\[-`{-~])", lambda found: f"\\{found[1]}" + "\u2060" * (found[1] in ":.@-"), printable(text)
    )


def file_menu(session: Session) -> None:
    document = session.document
    name = document.source.name
    short = name if len(name) <= LONGEST_NAME else f"{name[:12]}…{name[-13:]}"
    label = f"{plain(short)} :gray[{plural(document.model.node_count, 'node')}]"
    with (
        st.container(key="file-menu", width="content"),
        st.popover(label, icon=":material/folder_open:", key=f"file-{session.changes}"),
    ):
        uploader(
            "Open a GraphDef, MetaGraph, event file, .fl file or zipped SavedModel; .gz too",
            f"upload-{session.changes}",
            lambda source: _open(session, source),
        )
        st.caption("Or a sample")
        launched = [LAUNCH.document.source] if LAUNCH.document else []
        with st.container(key="samples", gap=None):
            for index, source in enumerate(dict.fromkeys([*launched, *samples().values()])):
                st.button(
                    f"**{plain(source.name)}**  \n:gray[{plain(source.about or 'From the command line.')}]",
                    key=f"sample-{index}",
                    type="tertiary",
                    width="stretch",
                    on_click=_open,
                    args=(session, source),
                )


def _open(session: Session, source: Source) -> None:
    session.open(source)
    if not session.error and not PAGES[session.page].shows_model:
        session.go("graph")


def sizes_menu(session: Session) -> None:
    document = session.document
    options, sizes = document.options, document.open_sizes
    given = [f"{name} {size:,}" for name, size in options.dims.items()]
    label = plain(given[0]) + f" +{len(given) - 1}" * (len(given) > 1) if given else "Sizes"
    with (
        st.popover(label, key=f"sizes-{session.changes}"),
        st.form(f"sizes-form-{session.changes}", border=False, width=300),
    ):
        st.caption(
            "An open size counts as 1 in costs. Giving it a value can also let more of the graph fold."
            if sizes.symbols or sizes.inputs
            else "Every input of this graph has a fixed shape."
        )
        dims = {
            name: st.number_input(plain(name), 0, value=options.dims.get(name), placeholder="open")
            for name in sizes.symbols[:MOST_FIELDS]
        }
        shapes = {
            name: st.text_input(f"Shape of {plain(name)}", given, placeholder="such as 1,224,224,3")
            for name, given in list(sizes.inputs.items())[:MOST_FIELDS]
        }
        another = st.text_input("Resize an input, or make a tensor one", placeholder="such as x=8,4")
        if st.form_submit_button("Apply", type="primary"):
            session.reopen(
                lambda options: replace(
                    options,
                    dims={name: size for name, size in dims.items() if size is not None},
                    inputs={name: parse_shape(text) for name, text in shapes.items() if text}
                    | parse_input(another),
                )
            )
            st.rerun()


def options_menu(session: Session) -> None:
    document = session.document
    with st.popover("Options", key=f"options-{session.changes}"):
        with st.form(f"options-form-{session.changes}", border=False, width=380):
            options = _options_form(session)
            if st.form_submit_button("Apply", type="primary"):
                session.reopen(lambda _: options)
                st.rerun()
        st.caption("The same view, from the command line")
        st.code(document.command(), language=None, wrap_lines=True, width=380)


def _options_form(session: Session) -> Options:
    options, model = session.document.options, session.document.loaded
    names = list(model.dialect.profiles)
    profile = st.radio("Profile", names, names.index(options.profile), horizontal=True)
    rules = sorted([*model.dialect.rules, *(rule.name for rule in options.rules)])
    disable = st.multiselect("Rules turned off", rules, options.disable, placeholder="None")
    choices = list(dict.fromkeys([*options.fetch, *list(model.main.nodes)[: -MOST_FETCH_CHOICES - 1 : -1]]))
    fetch = st.multiselect(
        "Fetches", choices, options.fetch, placeholder="The model’s own results", accept_new_options=True
    )
    options = replace(options, profile=profile, disable=disable, fetch=fetch)
    if model.signatures and not options.as_saved:
        signatures = list(model.signatures)
        opened = signatures.index(model.signature) if model.signature else None
        signature = st.selectbox(
            "Graph" if model.container == "event file" else "Signature", signatures, opened
        )
        if signature != model.signature:  # it has other nodes and inputs
            options = replace(options, signature=signature, fetch=(), no_fetch=(), inputs={}, dims={})
    freeze = st.toggle("Freeze: read variables as constants", options.freeze)
    as_saved = st.toggle("As saved: inline nothing, and leave nothing out", options.as_saved)
    return replace(
        options, freeze=freeze, as_saved=as_saved, signature=None if as_saved else options.signature
    )
