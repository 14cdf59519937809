"""Keras, in a process of its own. `running/child.py` runs this file.

Each function gives a kind and a text: "done" and its result, or what went wrong and Keras's own words.
"""

from typing import Any

import h5py


def read_config(path: str) -> tuple[str, str]:
    """Of an HDF5 file, which must not lead to any other."""
    try:
        with h5py.File(path, "r") as file:
            if outward := file.visititems_links(lambda name, link: _leads_outside(file, name, link) or None):
                return "linked", outward
            config = file.attrs.get("model_config", "")
            return "done", config.decode() if isinstance(config, bytes) else str(config)
    except Exception as error:  # h5py raises five kinds
        return "damaged", str(error)


def _leads_outside(file: Any, name: str, link: object) -> str:
    if not isinstance(link, h5py.HardLink):
        return name
    item = file[name]
    return name if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else ""


def write_config(path: str, config: str) -> tuple[str, str]:
    with h5py.File(path, "r+") as file:
        file.attrs["model_config"] = config
    return "done", ""


def export(path: str, folder: str) -> tuple[str, str]:
    import keras  # it takes seconds, which a refusal need not wait for

    try:
        model = keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # each layer has errors of its own
        return "unloadable", str(error)
    try:
        model.export(folder, format="tf_saved_model", verbose=False)
    except Exception as error:
        return "untraceable", str(error)
    return "done", ""
