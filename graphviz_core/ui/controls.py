"""The menus of the top bar: what is open, and with which options."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from graphviz_core.analysis.costs.devices import DEVICES
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import plural
from graphviz_core.session import ModelFile, Options, parse_input, parse_shape
from graphviz_core.ui.browser_tab import LAUNCH, BrowserTab
from graphviz_core.ui.uploads import uploader
from graphviz_core.ui.widgets import close_menu, menu_key, plain
from graphviz_core.view.pages.samples import samples
from graphviz_core.view.panels.run import tracing_label

LONGEST_NAME = 26
MOST_FIELDS = 12
MOST_FETCH_CHOICES = 2000
ANOTHER_INPUT = "Resize an input, or make a tensor one"


def apply_options(tab: BrowserTab, change: Callable[[Options], Options]) -> bool:
    """The canvas cannot stay on a step of the last run, and the user is told so."""
    before = tab.state
    is_applied = tab.set_options(change)
    if before.place().shows_step and not tab.state.place().shows_step:
        added = [flag for flag in tab.state.options.argv() if flag not in before.options.argv()]
        how = f" with {shlex.join(added)}" if added else ""
        done = "Traced" if tab.document.session.recording else "Folded again"
        st.session_state.news = f"{done}{how}. The steps have new numbers, so this is the whole run."
    return is_applied


def file_menu(tab: BrowserTab) -> None:
    def open_file(source: ModelFile) -> None:
        tab.open(source)
        close_menu("file")

    name, key = tab.state.source.name, menu_key("file")
    short = name if len(name) <= LONGEST_NAME else f"{name[:12]}…{name[-13:]}"
    label = f"{plain(short)} :gray[{plural(tab.document.model.node_count, 'node')}]"
    with (
        st.container(key="file-menu", width="content"),
        st.popover(label, icon=":material/folder_open:", key=key),
    ):
        uploader(
            "Open an ONNX or Keras model, a GraphDef, MetaGraph, log, .fl file or zipped folder",
            f"{key}-upload",
            open_file,
        )
        st.caption("Or one of these")
        own = filter(None, [tab.upload, LAUNCH.document.source if LAUNCH.document else None])
        with st.container(key="samples", gap=None):
            for index, source in enumerate(dict.fromkeys([*own, *samples().values()])):
                about = source.about or (
                    "Your last upload." if source is tab.upload else "From the command line."
                )
                st.button(
                    f"**{plain(source.name)}**  \n:gray[{plain(about)}]",
                    key=f"sample-{index}",
                    type="tertiary",
                    width="stretch",
                    on_click=open_file,
                    args=(source,),
                )


def sizes_menu(tab: BrowserTab) -> None:
    options, sizes, key = tab.state.options, tab.document.open_sizes, _form_key(tab, "sizes")
    given = [f"{name} {size:,}" for name, size in options.dims.items()]
    label = plain(given[0]) + f" +{len(given) - 1}" * (len(given) > 1) if given else "Sizes"
    with st.container(key="sizes-menu", width="content"):
        menu = st.popover(label, key=key)
    with menu, st.form(f"{key}-form", border=False, width=300):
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
        another = st.text_input(ANOTHER_INPUT, placeholder="such as x=8,4")
        _submit(tab, "sizes", partial(_with_sizes, dims, shapes, another))


def _with_sizes(
    dims: dict[str, int | None], shapes: dict[str, str], another: str, options: Options
) -> Options:
    """Sizes that have no field stay as they are."""
    inputs = {name: shape for name, shape in options.inputs.items() if name not in shapes}
    field = ""
    try:
        for name in filter(shapes.get, shapes):
            field = f"Shape of {name}"
            inputs[name] = parse_shape(shapes[name])
        field = ANOTHER_INPUT
        inputs |= parse_input(another)
    except FoldlensError as refusal:
        raise FoldlensError(f"In “{field}”: {refusal}") from None
    sizes = {name: size for name, size in {**options.dims, **dims}.items() if size is not None}
    return replace(options, dims=sizes, inputs=inputs)


def options_menu(tab: BrowserTab) -> None:
    key = _form_key(tab, "options")
    with st.popover("Options", key=key):
        with st.form(f"{key}-form", border=False, width=380):
            options = _options_form(tab)
            _submit(tab, "options", lambda _: options)
        st.caption("The same view, from the command line")
        st.code(tab.document.command(), language=None, wrap_lines=True, width=380)


def _options_form(tab: BrowserTab) -> Options:
    options, model = tab.state.options, tab.document.session.loaded
    runtime = model.dialect.runtime
    names = [*model.dialect.profiles, tracing_label(model)]
    chosen = tracing_label(model) if options.using else options.profile
    profile = st.radio("Profile", names, names.index(chosen), horizontal=True, disabled=bool(model.recording))
    rules = sorted([*model.dialect.rules, *(rule.name for rule in options.rules)])
    disable = st.multiselect("Rules turned off", rules, options.disable, placeholder="None", select_all=False)
    choices = list(dict.fromkeys([*options.fetch, *list(model.main.nodes)[: -MOST_FETCH_CHOICES - 1 : -1]]))
    fetch = st.multiselect(
        "Fetches",
        choices,
        options.fetch,
        placeholder="The model’s own results",
        accept_new_options=True,
        select_all=False,
    )
    devices = list(dict.fromkeys([*DEVICES.values(), options.device]))
    device = st.selectbox("Device, for times", devices, devices.index(options.device))
    options = replace(options, disable=disable, fetch=fetch, device=device)
    is_real = profile == tracing_label(model)
    options = (
        options.with_flag("with", runtime.optimizer) if is_real else options.with_flag("profile", profile)
    )
    if model.signatures and not options.as_saved:
        signatures = list(model.signatures)
        opened = signatures.index(model.signature) if model.signature else None
        signature = st.selectbox(
            "Graph" if model.container == "event file" else "Signature", signatures, opened
        )
        if signature != model.signature:  # it has other nodes and inputs
            options = replace(options, signature=signature, fetch=(), no_fetch=(), inputs={}, dims={})
    if model.dialect.versions(model):
        opset = st.number_input(
            "Convert to opset", value=options.opset, step=1, placeholder="The model’s own"
        )
        options = replace(options, opset=opset)
    freeze = st.toggle("Freeze: read all weights as constants", options.freeze)
    as_saved = st.toggle("As saved: inline nothing, and leave nothing out", options.as_saved)
    return replace(
        options, freeze=freeze, as_saved=as_saved, signature=None if as_saved else options.signature
    )


def _form_key(tab: BrowserTab, menu: str) -> str:
    """Its fields start afresh with each document."""
    return f"{menu_key(menu)}-{tab.document.viewer.id}"


def _submit(tab: BrowserTab, menu: str, change: Callable[[Options], Options]) -> None:
    """A form that is refused stays open as it was filled in, and says why."""
    refusal = st.container()
    if st.form_submit_button("Apply", type="primary"):
        if apply_options(tab, change):
            close_menu(menu)
            st.rerun()
        refusal.error(plain(tab.error or ""))
        tab.error = None
