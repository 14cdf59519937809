"""A typed graph as a part of a URL. People keep these links, so their form never changes."""

import base64
import zlib

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.view.pages.sketches import MAX_CHARACTERS

MAX_LINK_LENGTH = 8_000  # of the packed graph; longer URLs are cut short by mail and chat programs


def pack(text: str) -> str | None:
    """The text in the letters that a URL allows, or `None` if a link cannot hold it."""
    packed = base64.urlsafe_b64encode(zlib.compress(text.encode(errors="replace"), 9)).decode().rstrip("=")
    return packed if len(packed) <= MAX_LINK_LENGTH else None


def unpack(packed: str) -> str:
    damaged = FoldlensError("The graph in this link is damaged, cut short or too large, so it was left out.")
    if len(packed) > MAX_LINK_LENGTH:
        raise damaged
    stream = zlib.decompressobj()
    try:
        text = stream.decompress(base64.urlsafe_b64decode(f"{packed}=="), MAX_CHARACTERS).decode()
    except (ValueError, zlib.error):
        raise damaged from None
    if not stream.eof:
        raise damaged
    return text
