"""Standard output and error, whatever their encoding and whether or not anyone still reads them."""

import codecs
import errno
import io
import os
import sys
import threading
from contextlib import suppress
from typing import TextIO

from graphviz_core.ir.errors import FoldlensError

READER_HAS_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)  # the last is how Windows says it
IN_ASCII = {
    "→": "->", "←": "<-", "…": "...", "×": "x", "·": "*", "−": "-", "≥": ">=", "≤": "<=", "✓": "+", "✗": "x",
    "’": "'", "µ": "u", "²": "^2", "³": "^3", "₀": "0", "₁": "1", "₂": "2", "━": "-", "∞": "inf",
}  # fmt: skip


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(IN_ASCII.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end


codecs.register_error("foldlens", _spell_out)


class Output(io.TextIOBase):
    """A stream that a command can always go on writing to, so that it ends with its own verdict."""

    def __init__(self, stream: TextIO | None, *, is_essential: bool) -> None:
        """`stream` is `None` if it was closed at the start. Losing essential output is an error."""
        self._stream = stream or io.StringIO()
        self._is_essential = is_essential

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding or "utf-8"

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    def legible(self, text: str) -> str:
        """With what the encoding lacks spelled out: our own signs in ASCII, any other as an escape."""
        return text.encode(self.encoding, "foldlens").decode(self.encoding)

    def write(self, text: str) -> int:
        with STATUS_LINE.lock:
            STATUS_LINE.erase()
            if text and not (self.isatty() or self._stream.seekable()):
                STATUS_LINE.close()  # at the other end of a pipe, a pager may be using the screen
            return self.write_in_place(text)

    def write_in_place(self, text: str) -> int:
        try:
            self._stream.write(self.legible(text))
            self._stream.flush()
        except OSError as error:
            self._drop_unwritten()
            if self._is_essential and error.errno not in READER_HAS_GONE:
                raise FoldlensError(f"Cannot write the output: {error.strerror or error}") from None
        return len(text)

    def _drop_unwritten(self) -> None:
        """Python would try it again on its way out, complain, and exit with 120."""
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            real = os.dup(self.fileno())
            try:
                os.dup2(nowhere.fileno(), self.fileno())
                self._stream.flush()
            finally:
                os.dup2(real, self.fileno())
                os.close(real)


class StatusLine:
    """The last line of the terminal. It is written over and over, and makes way for any other output."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.closed = threading.Event()
        self._width = 0

    def show(self, text: str, width: int) -> None:
        """`text` fills that many columns. They must be fewer than the terminal has, or it would wrap."""
        with self.lock:
            if not self.closed.is_set():
                stderr().write_in_place(f"{text}\r")
                self._width = width

    def erase(self) -> None:
        if self._width:
            stderr().write_in_place(f"\r{' ' * self._width}\r")
            self._width = 0

    def close(self) -> None:
        with self.lock:
            self.closed.set()
            self.erase()


STATUS_LINE = StatusLine()


def stdout() -> Output:
    """Made anew each time, since a caller may have redirected it."""
    return Output(sys.stdout, is_essential=True)


def stderr() -> Output:
    return Output(sys.stderr, is_essential=False)
