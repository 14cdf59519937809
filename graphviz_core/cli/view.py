"""`foldlens view`: the app."""

import socket
import sys
import threading
import tomllib
import webbrowser
from argparse import Namespace
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.documents import open_document
from graphviz_core.cli.signals import hang_up_as_terminate
from graphviz_core.cli.streams import STATUS_LINE
from graphviz_core.cli.terminal import print_warning
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.view.jobs import Job
from graphviz_core.view.layout.dot import WORKER
from graphviz_core.view.pages.samples import shipped
from graphviz_core.view.place import Place

ADDRESS = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)

# While a job computes, the server waits this many seconds for the interpreter after each read or write.
# Python's default of 0.005 adds up, since a page takes hundreds of those.
SWITCH_INTERVAL = 0.0002


def run(args: Namespace) -> int:
    WORKER.start()
    document = open_document(args)
    lessons = _checked_lessons(Path(args.lessons)) if args.lessons else None
    port = _free_port(args.port)

    import streamlit as st  # slow to import, so not before a bad file has been refused

    from graphviz_core.ui.browser_tab import LAUNCH
    from graphviz_core.ui.server import SCRIPT, routes

    first_picture = Job(lambda: document.viewer.answer(Place().picture), "")
    LAUNCH.document, LAUNCH.first_picture, LAUNCH.lessons = document, first_picture, lessons

    @asynccontextmanager
    async def lifespan(app: object) -> AsyncIterator[None]:
        """Once the server has started, the first picture is worked out while the browser loads the page."""
        first_picture.wait(0)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[f"http://{ADDRESS}:{port}"], daemon=True).start()
        yield

    config = tomllib.loads((shipped(".streamlit") / "config.toml").read_text("utf-8"))
    flags = _flattened(config) | {"server.port": port, "server.headless": True}
    STATUS_LINE.close()
    hang_up_as_terminate()
    sys.setswitchinterval(SWITCH_INTERVAL)
    with suppress(KeyboardInterrupt):  # the server passes a signal on, once it has shut down
        st.App(SCRIPT, routes=routes(), lifespan=lifespan).run(config=flags)
    return SUCCESS


def _checked_lessons(folder: Path) -> Path:
    from graphviz_core.lessons.course import load_course  # most launches need no Markdown

    for fault in load_course(folder).faults:
        print_warning(fault)
    return folder


def _free_port(asked: int | None) -> int:
    for port in USUAL_PORTS if asked is None else [asked]:
        try:
            with socket.create_server((ADDRESS, port)) as listener:
                return int(listener.getsockname()[1])
        except (OSError, OverflowError):
            continue
    raise FoldlensError(f"Cannot listen on port {port}. Choose another with --port.")


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flags: dict[str, Any] = {}
    for name, value in table.items():
        flags |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flags
