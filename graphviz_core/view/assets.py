"""The canvas's ES modules and styles, as the app and an exported page both load them."""

import base64
import importlib.util
import json
from functools import cache
from pathlib import Path

from graphviz_core.view.picture.palette import css_variables

CANVAS = Path(__file__).with_name("canvas")
SHEETS = ("viewer.css", "stage.css", "bars.css", "panel.css", "blocks.css")


@cache
def modules() -> dict[str, str]:
    """The source of each, by the name of its file. `styles.js` is made of the style sheets."""
    sheets = [f":host {{ {css_variables()} }}", *((CANVAS / name).read_text("utf-8") for name in SHEETS)]
    styles = json.dumps("\n".join(sheets))
    sources = {path.name: path.read_text("utf-8") for path in sorted(CANVAS.glob("*.js"))}
    return sources | {"styles.js": f"export const STYLES = {styles};"}


def import_map() -> dict[str, dict[str, str]]:
    """For a page with no server: it holds each module itself, under the name `foldlens/NAME.js`."""

    def data_url(source: str) -> str:
        by_name = source.replace(' from "./', ' from "foldlens/')  # nothing is relative to a data: URL
        return f"data:text/javascript;base64,{base64.b64encode(by_name.encode()).decode()}"

    return {"imports": {f"foldlens/{name}": data_url(source) for name, source in modules().items()}}


@cache
def vis_network() -> str:
    """A script that defines the global `vis`."""
    spec = importlib.util.find_spec("pyvis")  # found, not imported: pyvis imports IPython, which is slow
    assert spec and spec.origin
    bundle = (Path(spec.origin).parent / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    return bundle.partition("//# sourceMappingURL")[0]
