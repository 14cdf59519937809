"""Where a canvas is: all that decides its picture and its panel. `canvas/place.js` has the same fields."""

from dataclasses import dataclass, field, replace

from graphviz_core.view.picture.annotated_graph import Json

CANVAS_PAGES = ("graph", "rewrites")
STEP_TABS = ("step", "list")  # these go with the picture of one step, and the others with the whole run's
TABS = (*STEP_TABS, "whole", "missed")
CHECKS = ("verify", "grappler")  # tabs that run the graph, which only a button may start
SIDES = ("before", "after")
RANKINGS = ("nodes", "scopes")


@dataclass(frozen=True)
class Expansion:
    """How much of a graph is drawn. `None` leaves the choice to `Pictures`."""

    opened: list[str] | None = None  # the ids of groups
    aside: list[str] | None = None  # the roles that are left out
    focus: Json | None = None


@dataclass(frozen=True)
class StepFilter:
    rule: str = ""
    name: str = ""  # a part of the node's
    caution: bool = False


@dataclass(frozen=True)
class Place:
    page: str = "graph"
    step: int = 0  # the one that the Rewrites page shows, or last showed
    node: str | None = None  # the selection is a node or a group
    group: str | None = None
    side: str | None = None  # of two panes, the one that the node was selected in
    tab: str = "step"  # of the panel on the Rewrites page
    chains: bool = False
    measure: str = "ops"
    ranking: str = "nodes"
    filter: StepFilter = field(default_factory=StepFilter)
    graph: Expansion = field(default_factory=Expansion)
    whole: Expansion = field(default_factory=Expansion)  # of the original against the result

    @staticmethod
    def at(step: int = 0, node: str | None = None) -> "Place":
        """Step 0 is the graph as it was opened."""
        return Place("rewrites" if step else "graph", step, node)

    @staticmethod
    def from_json(fields: Json) -> "Place":
        parts = {"filter": StepFilter, "graph": Expansion, "whole": Expansion}
        return Place(**fields | {name: part(**fields[name]) for name, part in parts.items()})

    @property
    def shows_step(self) -> bool:
        return self.page == "rewrites" and self.tab in STEP_TABS

    @property
    def shows_whole_run(self) -> bool:
        return self.page == "rewrites" and self.tab not in STEP_TABS

    @property
    def expansion(self) -> Expansion:
        return self.whole if self.shows_whole_run else self.graph

    @property
    def picture(self) -> Json:
        """The question whose answer is on screen."""
        if self.shows_step:
            return {"kind": "step", "index": self.step or 1, "chains": self.chains or None}
        return {"kind": "graph", "whole": self.shows_whole_run or None, **vars(self.expansion)}

    @property
    def at_rest(self) -> "Place":
        """For a link or a file, which must run nothing: a check gives way to the tab that has its button."""
        return replace(self, tab="whole") if self.tab in CHECKS else self

    def selecting(self, node: str | None) -> "Place":
        return replace(self, node=node, group=None, side=None)
