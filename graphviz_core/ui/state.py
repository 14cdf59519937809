"""All that one browser tab shows, as one immutable value. Every page, export and URL derives from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from graphviz_core.session import ModelFile, Options
from graphviz_core.view.place import CANVAS_PAGES, Expansion, Place, StepFilter

MAIN_CANVAS, COMPARE_CANVAS = MODEL_CANVASES = ("main", "compare")


class Page(NamedTuple):
    title: str
    module: str  # in `screens`; it is imported when the page is first shown
    choices: tuple[str, ...] = ()  # what is chosen on it, by the names that the URL uses
    canvas: str | None = None  # the one whose place is in the URL
    fills_window: bool = True  # else it has margins, and scrolls
    shows_model: bool = True  # else the open model's menus are left out


PAGES = {
    "graph": Page("Graph", "graph", canvas=MAIN_CANVAS),
    "rewrites": Page("Rewrites", "graph", canvas=MAIN_CANVAS),
    "costs": Page("Costs", "costs", ("scope", "list", "filter"), fills_window=False),
    "compare": Page("Compare", "compare", ("before", "after", "kind", "filter"), COMPARE_CANVAS, False),
    "learn": Page("Learn", "learn", ("lesson", "stage"), shows_model=False),
    "playground": Page("Playground", "playground", ("graph", "profile"), shows_model=False),
    "rules": Page("Rules", "rules", ("dialect", "rule", "search"), shows_model=False),
}


@dataclass(frozen=True)
class State:
    source: ModelFile
    options: Options = field(default_factory=Options)
    page: str = "graph"
    measure: str = "ops"  # of Costs, and of every canvas that draws the model
    places: Mapping[str, Place] = field(default_factory=dict)  # by canvas
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by page, then by name

    def place(self, canvas: str = MAIN_CANVAS) -> Place:
        place = self.places.get(canvas, Place())
        if canvas == MAIN_CANVAS:  # every page but Rewrites is about the graph as it was opened
            place = replace(place, page="rewrites" if self.page == "rewrites" else "graph")
        return replace(place, measure=self.measure) if canvas in MODEL_CANVASES else place

    def moved(self, canvas: str, place: Place) -> "State":
        """The main canvas turns between Graph and Rewrites by itself."""
        return replace(
            self,
            places={**self.places, canvas: place},
            page=place.page if canvas == MAIN_CANVAS and self.page in CANVAS_PAGES else self.page,
            measure=place.measure if canvas in MODEL_CANVASES else self.measure,
        )

    def turned_to(self, page: str) -> "State":
        """Graph and Rewrites draw other nodes, so what is selected on one is not carried to the other."""
        place = self.places.get(MAIN_CANVAS, Place())
        if page in CANVAS_PAGES and page != place.page:
            place = replace(place.selecting(None), page=page, filter=StepFilter())
        return replace(self, page=page, places={**self.places, MAIN_CANVAS: place})

    def choice(self, name: str, default: str = "") -> str:
        return self.choices.get(self.page, {}).get(name, default)

    def choosing(self, **choices: str | None) -> "State":
        """On this page. `None` or an empty text takes a choice back."""
        merged = {**self.choices.get(self.page, {}), **choices}
        kept = {name: value for name, value in merged.items() if value}
        return replace(self, choices={**self.choices, self.page: kept})

    def with_source(self, source: ModelFile) -> "State":
        """Nothing that was about the last model is kept. The device and the measure are not about it."""
        return replace(
            self,
            source=source,
            options=Options(rules=self.options.rules, device=self.options.device),
            page=self.page if PAGES[self.page].shows_model else "graph",
            places={canvas: place for canvas, place in self.places.items() if canvas not in MODEL_CANVASES},
            choices={page: chosen for page, chosen in self.choices.items() if not PAGES[page].shows_model},
        )

    def with_options(self, options: Options) -> "State":
        """Another run numbers its steps anew, so the place of a step gives way to the whole run."""
        if options.folds_like(self.options):
            return replace(self, options=options)
        place = replace(self.place(), step=0, side=None, filter=StepFilter(), whole=Expansion())
        if place.page == "rewrites":
            place = replace(place.selecting(None), tab="missed" if place.tab == "missed" else "whole")
        return replace(self, options=options).moved(MAIN_CANVAS, place)
