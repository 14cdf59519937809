"""The canvas's script and styles, as the app and an exported page both load them."""

import importlib.util
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from graphviz_core.view.picture.palette import css_variables

CANVAS = Path(__file__).with_name("canvas")
SHEETS = ("viewer.css", "stage.css", "bars.css", "panel.css", "blocks.css")

_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";$', re.MULTILINE)


@cache
def script(entry: Path) -> str:
    """vis-network, then a module after all that it imports, as one script. Their names must not clash."""
    sources: dict[Path, str] = {}
    imports: dict[Path, list[Path]] = {}
    pending = [entry]
    for module in pending:
        sources[module] = module.read_text("utf-8")
        imports[module] = [(module.parent / path).resolve() for path in _IMPORT.findall(sources[module])]
        pending += [found for found in imports[module] if found not in pending]
    joined = "\n".join(sources[module] for module in TopologicalSorter(imports).static_order())
    own = re.sub(r"^export ", "", _IMPORT.sub("", joined), flags=re.MULTILINE)
    return f"{_vis_network()}\n{{\n{own}\n}}\n"


@cache
def styles() -> str:
    sheets = [(CANVAS / name).read_text("utf-8") for name in SHEETS]
    return "\n".join([f":host {{ {css_variables()} }}", *sheets])


def _vis_network() -> str:
    spec = importlib.util.find_spec("pyvis")  # found, not imported: pyvis imports IPython, which is slow
    assert spec and spec.origin
    bundle = (Path(spec.origin).parent / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    return bundle.partition("//# sourceMappingURL")[0]
