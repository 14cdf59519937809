"""What a Keras model's configuration may ask for.

Safe mode refuses stored code and other files. It still lets a layer call nearly any function of Keras,
those that download included, and imports other packages. So only the parts of models are let through.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import clipped

EXPORT_YOURSELF = 'If you trust it, load it in Keras, call model.export("folder") and open that folder'
# From `keras.src`, Keras itself takes only classes that can be saved.
PARTS_OF_MODELS = re.compile(
    r"""keras\.(
        [A-Z]\w* | models\.(Model|Sequential)
        | (layers|activations|initializers|regularizers|constraints|ops|random|dtype_policies|mixed_precision
           |quantizers|losses|metrics|src|_legacy\.layers)\..+
    )""",
    re.VERBOSE,
)


def checked_config(text: str | bytes) -> str | None:
    """Without its losses and optimizers, which are no part of the graph. `None` if it describes no model."""
    try:
        config = json.loads(text, object_hook=_tidied)
    except ValueError:
        return None
    if not (isinstance(config, dict) and "class_name" in config and config.get("config")):
        return None
    for layer, entry in _entries(config, ""):
        if fault := _fault(entry):
            subject = f"its layer {clipped(layer, 80)!r}" if layer else "it"
            raise FoldlensError(f"{subject} {fault}. {EXPORT_YOURSELF}")
    return json.dumps(config)


def _tidied(entry: dict[str, Any]) -> dict[str, Any]:
    """Keras 2 also wrote settings that made no difference, and that Keras 3 rejects."""
    entry.pop("compile_config", None)
    if isinstance(settings := entry.get("config"), dict):
        kind = str(entry.get("class_name"))
        if settings.get("time_major") is False:
            del settings["time_major"]
        if (
            re.fullmatch(r"(Depthwise|Separable)Conv\dD|Conv\dDTranspose", kind)
            and settings.get("groups") == 1
        ):
            del settings["groups"]
        if re.fullmatch(r"(Depthwise|Separable)Conv\dD", kind):
            entry["config"] = {
                key: value
                for key, value in settings.items()
                if not key.startswith("kernel_") or key == "kernel_size"
            }
    return entry


def _entries(value: object, layer: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every dictionary, with the name of the layer that it belongs to."""
    if isinstance(value, dict):
        yield (layer := _name_in(value.get("config")) or layer), value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _entries(inner, layer)


def _name_in(settings: object) -> str:
    return str(settings.get("name") or "") if isinstance(settings, dict) else ""


def _fault(entry: dict[str, Any]) -> str | None:
    kind, module, settings = entry.get("class_name"), entry.get("module"), entry.get("config")
    if kind == "__lambda__" or (kind == "Lambda" and _holds_bytecode(settings)):
        return "holds Python code, which foldlens does not run"
    if kind == "TFSMLayer":
        return "loads a SavedModel from elsewhere, and foldlens reads no other file"
    if isinstance(entry.get("vocabulary"), str):
        return "takes its vocabulary from a file elsewhere, and foldlens reads no other file"
    name = settings if kind == "function" else entry.get("spec_name", kind)
    if kind is None or module == "builtins":  # Keras looks for these among its activations and the like
        return None
    is_registered = "module" in entry and entry.get("registered_name")
    if not PARTS_OF_MODELS.fullmatch(f"{module}.{name}") and (module or is_registered):
        return f"needs the Python code of {clipped(str(name), 80)!r}, which is no built-in part of a model"
    return None


def _holds_bytecode(settings: object) -> bool:
    """As Keras 2 wrote a lambda."""
    return isinstance(settings, dict) and (
        isinstance(settings.get("function"), list) or settings.get("function_type") == "lambda"
    )
