"""From a `.keras` or `.h5` file to the SavedModel that Keras exports for it."""

import hashlib
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn
from weakref import WeakValueDictionary

from graphviz_core.dialects.running.child_process import ChildProcess
from graphviz_core.dialects.tensorflow.keras.configs import EXPORT_YOURSELF, checked_config
from graphviz_core.dialects.tensorflow.keras.recognition import CONFIG, WEIGHTS, WHOLE
from graphviz_core.dialects.tensorflow.runtime.engine import ENVIRONMENT
from graphviz_core.dialects.tensorflow.runtime.runtime import TensorFlowRuntime
from graphviz_core.files.folders import Folder, on_disk
from graphviz_core.files.foreign import EXPORT_KERAS
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import clipped

SCRIPT = Path(__file__).with_name("process.py")
SECONDS_TO_EXPORT = 600
SETTINGS = ENVIRONMENT | {"KERAS_BACKEND": "tensorflow", "HDF5_PLUGIN_PRELOAD": "::"}  # that is, no plugins


class _Export(dict[str, Callable[[], bytes]]):
    """A folder in memory. Unlike a plain dictionary, it can be weakly referred to."""


# The app opens a file again for each change of its options. An export lasts as long as a model needs it.
_exports: WeakValueDictionary[bytes, _Export] = WeakValueDictionary()


def exported(files: Mapping[str, bytes]) -> Folder:
    """`files` is a `WHOLE` model, or else the members of a `.keras` archive. Raises `FoldlensError`."""
    title = "Keras .h5" if WHOLE in files else "Keras .keras"
    if WHOLE not in files:
        files = {"metadata.json": b"{}", **files, CONFIG: _config_of_archive(files)}
    if not (runtime := TensorFlowRuntime()).is_installed:
        raise FoldlensError(
            f"a {title} file holds no graph, and it takes TensorFlow to trace one: {runtime.how_to_install}. "
            f"Or {EXPORT_KERAS[0].lower()}{EXPORT_KERAS[1:]}"
        )
    key = b"".join(name.encode() + hashlib.sha256(data).digest() for name, data in sorted(files.items()))
    if (export := _exports.get(key)) is None:
        with TemporaryDirectory(prefix="foldlens-", ignore_cleanup_errors=True) as scratch:
            export = _exports[key] = _export(files, Path(scratch), title)
    return export


def _config_of_archive(files: Mapping[str, bytes]) -> bytes:
    if (config := checked_config(files.get(CONFIG, b""))) is None:
        raise FoldlensError(f"it is a Keras .keras file whose {CONFIG} describes no model. Save it again")
    if WEIGHTS not in files:
        raise FoldlensError(f"it is a Keras .keras file that lacks its {WEIGHTS}. Save it again")
    return config.encode()


@activity("Keras is tracing its graph")
def _export(files: Mapping[str, bytes], scratch: Path, title: str) -> _Export:
    source, target = scratch / "model", scratch / "export"
    for name, data in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(data)
    # A home of its own keeps the user's settings for Keras out of the graph.
    with closing(ChildProcess("Keras", SCRIPT, SETTINGS | {"KERAS_HOME": str(scratch)})) as child:

        def ask(function: str, *arguments: Path | str) -> str:
            outcome, text = child.ask(SECONDS_TO_EXPORT, "call", function, *map(str, arguments))
            if outcome != "done":
                raise FoldlensError(_explained(outcome, text, title))
            return str(text)

        if WHOLE in files:
            source /= WHOLE
            ask("write_config", source, checked_config(ask("read_config", source)) or _refuse_weights())
        else:
            ask("read_config", source / WEIGHTS)  # it has none, but its links are checked
        ask("export", source, target)
    return _Export({name: partial(bytes, read()) for name, read in on_disk(target).items()})


def _refuse_weights() -> NoReturn:
    raise FoldlensError(
        "it is an HDF5 file that describes no model, as one of weights alone does. "
        'Build the model in Keras, load the weights, and call model.save("model.keras")'
    )


def _explained(outcome: str, text: str, title: str) -> str:
    if outcome == "damaged":
        return f"it begins like a {title} file, but is cut off or damaged. Copy the file again"
    if outcome == "linked":
        return (
            f"its entry {clipped(text, 80)!r} is a link to data elsewhere, and foldlens reads no other file"
        )
    if missing := re.search(r"(?:Unknown \w+:|Could not locate \w+) '(.+?)'", text):
        return (
            f"Keras does not know its {clipped(missing[1], 80)!r}, which is custom, or too old or new. "
            f"{EXPORT_YOURSELF}"
        )
    # Keras wraps an error once for each layer around it, and quotes the whole configuration each time.
    words = " ".join(re.sub(r"\x1b\[\d*m", "", text).rpartition("Exception encountered: ")[2].split())
    cause = clipped(words, 300).rstrip(".")
    if outcome == "untraceable":
        return f"Keras loads it, but cannot trace its graph: {cause}"
    return f"Keras cannot load it: {cause}. Export it with the Keras that saved it, and open that folder"
