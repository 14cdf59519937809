"""A state as the query of a URL, and back. It never names a file on disk, or rules to run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeAlias
from urllib.parse import parse_qs, urlencode

from graphviz_core.ir.wording import clipped, only_if
from graphviz_core.session import ModelFile, Options
from graphviz_core.ui import kept_timings
from graphviz_core.ui.state import MAIN_CANVAS, PAGES, State
from graphviz_core.view.pages.samples import samples
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.picture.measures import MEASURES
from graphviz_core.view.place import RANKINGS, SIDES, TABS, Expansion, Place, StepFilter

Query: TypeAlias = Mapping[str, Sequence[str]]

# Each flag, and the value that puts it back to its default.
FLAGS = {
    **dict.fromkeys(
        ("signature", "fetch", "no-fetch", "input", "dim", "disable", "enable", "stop-after", "opset"), ""
    ),
    **dict.fromkeys(("freeze", "as-saved"), "0"),
    "profile": Options().profile,
    **dict.fromkeys(("with", "level"), ""),
    "device": Options().device.option,
}
REACHES = {"around": "around", "inputs": "inputs-of", "consumers": "consumers-of"}


def parse(text: str) -> Query:
    return parse_qs(text.removeprefix("?"), keep_blank_values=True)


def unparse(query: Query) -> str:
    return urlencode(query, doseq=True, safe="=/,:")


def query_of(state: State, start: State) -> Query:
    """`start` is what an empty query gives."""
    page, source, timings = PAGES[state.page], state.source, state.options.timings
    place = state.place(page.canvas) if page.canvas else Place()
    query: dict[str, Sequence[str]] = {
        "sample": only_if(source is not start.source and source in samples().values(), source.name),
        "upload": only_if(source.fingerprint, source.fingerprint),
        **_write_options(state.options, _base_options(source, start)),
        "timings": [kept_timings.keep(timings)] if timings and timings is not start.options.timings else [],
        "page": only_if(state.page != "graph" and not (place.shows_step and place.step), state.page),
        "measure": only_if(state.measure != start.measure, state.measure),
        **_write_place(place.at_rest),
        **{name: only_if(state.choice(name), state.choice(name)) for name in page.choices},
    }
    return {name: values for name, values in query.items() if values}


def read_options(query: Query, source: ModelFile, start: State) -> Options:
    """A flag in the query replaces that flag of the command line. Raises `FoldlensError`."""
    own = PAGES[_page(query)].choices  # the playground's `profile` is not the model's
    given = {flag: values for flag, values in query.items() if flag in FLAGS and flag not in own}
    flags = _by_flag(_base_options(source, start)) | given
    pairs = [
        (flag, value)
        for flag, default in FLAGS.items()
        for value in flags.get(flag, ())
        if value not in (default, "false" if default == "0" else "")
    ]
    timings = kept_timings.find(_Reader(query).text("timings")) or _base_options(source, start).timings
    plain = Options(rules=start.options.rules, timings=timings)
    return reduce(lambda options, pair: options.with_flag(*pair), pairs, plain)


def read_view(query: Query, state: State, start: State) -> tuple[State, list[str]]:
    """The state at the query's page and place, and a sentence for each value that had to be ignored."""
    reader = _Reader(query)
    reader.one_of("page", PAGES)
    reader.faults += only_if(
        reader.text("timings") and not kept_timings.find(reader.text("timings")), kept_timings.GONE
    )
    place = reader.place()
    state = replace(
        state.turned_to(_page(query)), measure=reader.one_of("measure", MEASURES) or start.measure
    )
    page = PAGES[state.page]
    if page.canvas:
        shown = state.page if page.canvas == MAIN_CANVAS else "graph"
        state = state.moved(page.canvas, replace(place, page=shown, measure=state.measure))
    return state.choosing(**{name: reader.text(name) for name in page.choices}), reader.faults


def _page(query: Query) -> str:
    reader = _Reader(query)
    return "rewrites" if reader.step() else reader.one_of("page", PAGES) or "graph"


def _base_options(source: ModelFile, start: State) -> Options:
    return start.options if source is start.source else Options()


def _by_flag(options: Options) -> dict[str, Sequence[str]]:
    values: dict[str, Sequence[str]] = {}
    for flag, value in options.flags():
        values[flag] = [*values.get(flag, ()), "1" if value is None else value]
    return values


def _write_options(options: Options, base: Options) -> Query:
    return {flag: [FLAGS[flag]] for flag, _ in base.flags()} | _by_flag(options)


def _write_place(place: Place) -> Query:
    is_rewrites, expansion = place.page == "rewrites", Expansion() if place.shows_step else place.expansion
    single = {
        "step": place.shows_step and place.step,
        "tab": is_rewrites and place.tab != "step" and place.tab,
        "chains": int(is_rewrites and place.chains),
        "node": place.node,
        "group": place.group,
        "side": place.side,
        "ranking": place.ranking != RANKINGS[0] and place.ranking,
        "by-rule": place.filter.rule,
        "by-name": place.filter.name,
        "by-caution": int(place.filter.caution),
    }
    lists = {"open": expansion.opened, "aside": expansion.aside}
    focus = expansion.focus or {}
    return {
        **{name: [str(value)] for name, value in single.items() if value},
        **{name: values or [""] for name, values in lists.items() if values is not None},
        **({REACHES[focus["reach"]]: [focus["node"]]} if "reach" in focus else focus),
    }


class _Reader:
    def __init__(self, query: Query) -> None:
        self.query = query
        self.faults: list[str] = []

    def text(self, name: str) -> str:
        return self.query.get(name, [""])[-1]

    def one_of(self, name: str, known: Collection[str]) -> str | None:
        if self.text(name) in known:
            return self.text(name)
        self._ignore(name, f"none of {', '.join(known)}")
        return None

    def step(self) -> int:
        text = self.text("step")
        if text.isdecimal() and len(text) < 10:
            return int(text)
        self._ignore("step", "not a step’s number")
        return 0

    def place(self) -> Place:
        aside = self._list("aside")
        aside = aside and [role.replace("iser", "izer") for role in aside]  # older links spell them so
        expansion = Expansion(self._list("open"), aside, self._focus())
        place = Place(
            page="rewrites" if _page(self.query) == "rewrites" else "graph",
            step=self.step(),
            node=self.text("node") or None,
            group=self.text("group") or None,
            side=self.one_of("side", SIDES),
            tab=self.one_of("tab", TABS) or TABS[0],
            chains=self.text("chains") == "1",
            ranking=self.one_of("ranking", RANKINGS) or RANKINGS[0],
            filter=StepFilter(self.text("by-rule"), self.text("by-name"), self.text("by-caution") == "1"),
        )
        return replace(place, whole=expansion) if place.shows_whole_run else replace(place, graph=expansion)

    def _list(self, name: str) -> list[str] | None:
        return list(filter(None, self.query[name])) if name in self.query else None

    def _focus(self) -> Json | None:
        foci: list[Json] = [
            {"node": self.text(name), "reach": reach} for reach, name in REACHES.items() if self.text(name)
        ]
        foci += [{name: self._list(name)} for name in ("within", "path") if self._list(name)]
        return foci[0] if foci else None

    def _ignore(self, name: str, why: str) -> None:
        if text := self.text(name):
            self.faults.append(f"The link’s {name}, {clipped(text)!r}, is {why}, so it was ignored.")
