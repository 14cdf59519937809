"""The canvas in a notebook."""

import html
from dataclasses import dataclass, field

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.ir.errors import no_such
from graphviz_core.ir.models import Model
from graphviz_core.rewriting.history import History
from graphviz_core.view.exports.page import html_page
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import ModelViewer


@dataclass(frozen=True)
class Shown:
    """A notebook draws this when it is the value of a cell."""

    page: str = field(repr=False)
    height: int

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {self.height:d}px; border: 1px solid #8884; border-radius: 8px"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'


def show(
    subject: Model | History,
    *,
    step: int = 0,
    node: str | None = None,
    height: int = 640,
    device: str | None = None,
) -> Shown:
    """The app's view of a model or of a folding run, opened on a step or a node if one is given."""
    viewer = ModelViewer.of(subject) if isinstance(subject, History) else ModelViewer(subject)
    viewer.history.at(step)  # refuses a step that the run does not have
    if node is not None and node not in viewer.model.main:
        raise no_such("node", node, viewer.model.main.nodes)
    return Shown(html_page(viewer.on(choose_device(device)), Place.at(step, node)), height)
