"""The files that hold TensorFlow's answers: a line of JSON for each case of a table.

A line has the case's `key`, the shapes that TensorFlow `inferred` in each view, and the `shapes` and
`values` that it computed.
"""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "recorded"


def read_recording(table):
    path = FOLDER / f"{table}.jsonl"
    answers = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {answer["key"]: answer for answer in answers}


def write_recording(table, answers):
    lines = [json.dumps(answer, separators=(",", ":")) + "\n" for answer in answers]
    (FOLDER / f"{table}.jsonl").write_text("".join(lines))


def encode(array):
    """The elements as a list of strings, or for numbers as one text, which can spell NaN and 1+2j."""
    if array.dtype.hasobject:
        return [element.decode("latin-1") for element in array.flat]
    if array.dtype.kind not in "iufc":  # bool, and the narrow types that print too few digits
        array = array.astype(np.uint8 if array.dtype == bool else np.float32)
    return " ".join(map(str, array.flat))


def decode(encoded, shape, dtype):
    if dtype.kind == "string":
        return np.array([text.encode("latin-1") for text in encoded], object).reshape(shape)
    number = complex if dtype.kind == "complex" else float
    elements = [int(word) if word.lstrip("-").isdigit() else number(word) for word in encoded.split()]
    return np.array(elements, dtype.numpy).reshape(shape)
