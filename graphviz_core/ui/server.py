"""What the app serves beside Streamlit's page: the canvas's modules, and the canvas's requests.

A request is plain HTTP, so it causes no rerun and is lost in none.
"""

import json
import logging
import zlib
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from weakref import WeakValueDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from graphviz_core.ui.browser_tab import LAUNCH, BrowserTab, Connection
from graphviz_core.view import assets
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import Viewer, refusal

HERE = Path(__file__).parent
SCRIPT = HERE / "script.py"
OWN_MODULES = ("address.js", "bridge.js", "progress.js")
PATIENCE = 0.05  # seconds to wait for a job before telling the canvas to ask again

_connections: WeakValueDictionary[str, Connection] = WeakValueDictionary()  # by token
_tabs: WeakValueDictionary[str, BrowserTab] = WeakValueDictionary()  # by id


def routes() -> list[Route]:
    anywhere = "/{base:path}foldlens"  # the settings, which may give a base path, are not read yet
    return [
        Route("/", _front_page),
        Route(anywhere + "/modules/{version}/{name:path}", _module),
        Route(anywhere + "/canvas/{token}/answers", _endpoint(_answers), methods=["POST"]),
        Route(anywhere + "/canvas/{token}/place", _endpoint(_place), methods=["POST"]),
        Route(anywhere + "/tab/{id}/progress", _progress),
    ]


def serve(connection: Connection) -> str:
    """Its URL, which works for as long as the tab keeps it."""
    _connections[connection.token] = connection
    return f"{_root()}/canvas/{connection.token}"


def serve_progress(tab: BrowserTab) -> str:
    """The URL that tells what the tab's work is doing."""
    _tabs[tab.id] = tab
    return f"{_root()}/tab/{tab.id}/progress"


@cache
def main_module() -> str:
    """Its URL, which changes with any module, so that the browser may keep them all."""
    return f"{_root()}/modules/{zlib.crc32(''.join(_modules().values()).encode()):x}/main.js"


def _root() -> str:
    return "/" + f"{st.get_option('server.baseUrlPath').strip('/')}/foldlens".lstrip("/")


@cache
def _modules() -> dict[str, str]:
    """By their paths in the package. `main.js` names them all, so that they are fetched side by side."""
    sources = {"vis-network.js": assets.vis_network()}
    sources |= {
        f"view/canvas/{name}": text for name, text in assets.modules().items() if name != "offline.js"
    }
    sources |= {f"ui/{name}": (HERE / name).read_text("utf-8") for name in OWN_MODULES}
    return sources | {"main.js": "".join(f'export * from "./{name}";\n' for name in sources)}


async def _front_page(request: Request) -> Response:
    """Streamlit's own, but it fetches our modules while Streamlit starts, and not once that has drawn."""
    if _root() != "/foldlens":  # the app is under a base path, where Streamlit serves its page itself
        return Response(status_code=404)
    page = (Path(st.__file__).parent / "static/index.html").read_text("utf-8")
    script = f'<script type="module" src=".{main_module()}"></script>'
    return HTMLResponse(page.replace("</head>", f"{script}</head>"), headers={"Cache-Control": "no-cache"})


async def _module(request: Request) -> Response:
    source = _modules().get(request.path_params["name"])
    if source is None:
        return Response(status_code=404)
    return Response(
        source, media_type="text/javascript", headers={"Cache-Control": "max-age=31536000, immutable"}
    )


async def _progress(request: Request) -> Response:
    tab = _tabs.get(request.path_params["id"])
    return PlainTextResponse(tab.progress if tab else "", headers={"Cache-Control": "no-store"})


def _endpoint(handle: Callable[[Connection, Json], Json]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        connection = _connections.get(request.path_params["token"])
        if connection is None:  # the tab has opened something else, and its canvas is about to hear so
            return Response(status_code=204)
        try:
            reply = await run_in_threadpool(handle, connection, await request.json())
        except (ClientDisconnect, KeyError, TypeError, ValueError):
            return Response("That is no request of a canvas.", status_code=400)
        return Response(json.dumps(reply, separators=(",", ":")), media_type="application/json")

    return endpoint


def _answers(connection: Connection, request: Json) -> Json:
    viewer = connection.viewer
    with connection.tab.working():
        if LAUNCH.first_picture and LAUNCH.document and viewer is LAUNCH.document.viewer:
            LAUNCH.first_picture.wait()  # so would the answer, but with no word of how far it has come
        return {"answers": [_answer(viewer, question) for question in request["questions"]]}


def _answer(viewer: Viewer, question: Json) -> Json:
    try:
        return viewer.answer(question, PATIENCE)
    except Exception:  # a fault of ours must not leave the canvas waiting for ever
        logging.getLogger(__name__).exception("No answer to %s", question)
        return refusal("foldlens could not work this out. The terminal that it runs in has the details.")


def _place(connection: Connection, request: Json) -> Json:
    tab = connection.tab
    page = tab.page
    tab.follow(connection, request["revision"], Place.from_json(request["place"]), request["isJump"])
    return {"address": tab.address(), "turnsPage": tab.page != page}
