"""`foldlens view`: the app."""

import socket
import threading
import tomllib
import webbrowser
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.folding import own_rules
from graphviz_core.cli.terminal import print_warning
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.course import load_course
from graphviz_core.view.documents import Document, Options, Source
from graphviz_core.view.layout.dot import WORKER
from graphviz_core.view.samples import FIRST_SAMPLE, samples, shipped
from graphviz_core.view.viewer import FIRST_QUESTION

ADDRESS = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


def run(args: Namespace) -> int:
    WORKER.start()
    document = open_document(args)
    lessons = Path(args.lessons) if args.lessons else None
    for fault in load_course(lessons).faults if lessons else ():
        print_warning(fault)
    port = _free_port(args.port)

    from streamlit.web import bootstrap  # slow to import, so not before a bad file has been refused

    from graphviz_core.ui import session

    session.LAUNCH.document, session.LAUNCH.lessons = document, lessons
    threading.Thread(target=document.viewer.answer, args=[FIRST_QUESTION], daemon=True).start()
    if not args.no_browser:
        threading.Timer(0.3, webbrowser.open, [f"http://{ADDRESS}:{port}"]).start()
    config = tomllib.loads((shipped(".streamlit") / "config.toml").read_text("utf-8"))
    flags = _flattened(config) | {"server.port": port, "server.headless": True}
    bootstrap.load_config_options(flags)
    bootstrap.run(str(Path(session.__file__).with_name("script.py")), False, [], flags)
    return SUCCESS


def open_document(args: Namespace) -> Document:
    """The graph that a command line names, or else the first sample, with that command line's options."""
    options = Options(
        signature=args.signature,
        freeze=args.freeze,
        as_saved=args.as_saved,
        fetch=args.fetch,
        inputs=dict(args.input),
        dims=dict(args.dim),
        profile=args.profile,
        disable=[rule for rule in args.disable if rule not in args.enable],
        rules=own_rules(args),
        no_fetch=args.no_fetch,
        stop_after=args.stop_after,
    )
    if args.graph is None:
        return Document(samples()[FIRST_SAMPLE], options)
    return Document(Source(Path(args.graph).absolute().name, Path(args.graph)), options)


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
