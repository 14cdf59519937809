"""Starting an app, and looking at it in Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Error, Page, sync_playwright

from benchmarks.plan import GraphFile
from benchmarks.processes import FOLDLENS
from graphviz_core.ir.errors import FoldlensError

HERE = Path(__file__).parent
ACTIONS = HERE / "actions.js"
ADDRESS = "127.0.0.1"
PATIENCE = 300  # seconds


class App(NamedTuple):
    command: Callable[[int], list[str]]  # given a port
    ready: str  # a selector that matches once it has drawn


class Launched(NamedTuple):
    page: Page
    seconds: float  # from the start of the process until the page was ready
    pid: int


def _empty_app(port: int) -> list[str]:
    script = str(HERE / "empty_app.py")
    return [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        script,
        f"--server.port={port}",
        "--server.headless=true",
    ]


EMPTY_APP = App(_empty_app, "[data-testid=stText]")
DRAWN = "[data-foldlens=drawn]"


def foldlens_app(graph: GraphFile | None = None) -> App:
    arguments = graph.arguments if graph else []
    return App(lambda port: [FOLDLENS, "view", *arguments, "--no-browser", f"--port={port}"], DRAWN)


@contextmanager
def chromium() -> Iterator[Browser]:
    try:
        with (
            sync_playwright() as playwright,
            playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
        ):
            yield browser
    except Error as error:
        raise FoldlensError(error.message.partition("\n")[0]) from error


def new_tab(browser: Browser) -> Page:
    """It starts with an empty cache, and has the functions of `actions.js`."""
    page = browser.new_page(viewport={"width": 1600, "height": 950})
    page.set_default_timeout(PATIENCE * 1000)
    page.add_init_script(path=ACTIONS)
    return page


@contextmanager
def launch(browser: Browser, app: App) -> Iterator[Launched]:
    with socket.create_server((ADDRESS, 0)) as listener:
        port = listener.getsockname()[1]
    quiet = subprocess.DEVNULL
    with new_tab(browser) as page:
        start = time.perf_counter()
        # In the project's folder, the empty app has the same Streamlit settings as foldlens.
        with subprocess.Popen(app.command(port), cwd=HERE.parent, stdout=quiet, stderr=quiet) as server:
            try:
                _wait_until_listening(server, port)
                page.goto(f"http://{ADDRESS}:{port}", wait_until="commit")
                page.wait_for_function("(selector) => document.querySelector(selector)", arg=app.ready)
                yield Launched(page, time.perf_counter() - start, server.pid)
            finally:
                server.kill()


def launch_seconds(browser: Browser, app: App) -> float:
    with launch(browser, app) as launched:
        return launched.seconds


def upload(page: Page, graph: GraphFile) -> None:
    """It does not wait. `wait_for_folding` then waits for this graph, not for the last one."""
    page.evaluate("bench.expectAnotherGraph()")
    page.wait_for_selector("input[type=file]", state="detached")  # the menu of the last upload
    page.locator(".st-key-file-menu button:visible").click()
    page.locator("input[type=file]").set_input_files(graph.path)


def wait_for_folding(page: Page) -> None:
    page.wait_for_function("bench.isFolded()")


def _wait_until_listening(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((ADDRESS, port)).close()
            return
        except OSError:
            time.sleep(0.01)
    raise FoldlensError("The app did not start to listen.")
