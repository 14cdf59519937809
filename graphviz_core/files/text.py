"""Text in any Unicode encoding."""

import io
import json
import re

from graphviz_core.ir.errors import FoldlensError

SAMPLE_LENGTH = 1 << 16


def is_text(data: bytes) -> bool:
    """Every binary graph has control characters among its first bytes: they are its field tags."""
    sample = _sample(data)
    is_garbled = sample.count("\ufffd") > len(sample) / 4
    return not is_garbled and not re.search(r"[\x00-\x08\x0e-\x1f]", sample)


def decoded(data: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].decode(error.encoding, errors="replace").split("\n")
        place = f"line {len(lines)}, column {len(lines[-1]) + 1}"
        raise FoldlensError(
            f"{place}: this is not {error.encoding.upper()}. Save the file as UTF-8"
        ) from None


def after_comments(text: str) -> int:
    comments = re.match(r"(?:\s++|#[^\n]*+)*+", text)
    return comments.end() if comments else 0


def opening_of(data: bytes) -> str:
    """How the text begins, from the first thing that is not a comment."""
    sample = _sample(data)
    return sample[after_comments(sample) :]


def _sample(data: bytes) -> str:
    return data[:SAMPLE_LENGTH].decode(json.detect_encoding(data), errors="replace")
