"""Running the app, and using it in Chromium as a person would."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

PATIENCE = 60  # seconds; a busy machine is slow, and nothing here is timed
FOLDLENS = [sys.executable, "-c", "import sys; from graphviz_core.cli import main; sys.exit(main())"]

_CARDS = "(key) => foldlens.viewer(key).stage.scene.panes.map((pane) => [...pane.frames, ...pane.cards])"
_HAS_CARD = """([key, label]) =>
    globalThis.foldlens?.viewer(key)?.stage.cardFor((card) => [card.label, card.node].includes(label))"""
_STEP_COUNT = """() => {
    const label = document.querySelector(".st-key-tab-rewrites p");
    return label && getComputedStyle(label, "::after").content.match(/[\\d,]+/)?.[0];
}"""
_ON_SCREEN = """([key, side, point]) => {
    const pane = foldlens.viewer(key).stage.panes[side];
    const [{ x, y }, corner] = [pane.network.canvasToDOM(point), pane.element.getBoundingClientRect()];
    return [x + corner.x, y + corner.y];
}"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(command: list[str], port: int, folder: Path) -> Iterator[str]:
    """Run a server from this folder, and give its address once it listens."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not _is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, "the app did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.kill()


@contextmanager
def foldlens_view(folder: Path, *arguments: str) -> Iterator[str]:
    port = free_port()
    with serving([*FOLDLENS, "view", "--no-browser", f"--port={port}", *arguments], port, folder) as address:
        yield address


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's, if there is one, and else Playwright's own."""
    expect.set_options(timeout=PATIENCE * 1000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser


class App:
    """One tab. `complaints` has its console errors, and its requests to any other machine."""

    def __init__(self, page: Page, address: str) -> None:
        self.page = page
        self.address = address
        self.complaints: list[str] = []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda said: self.complaints.append(said.text) if said.type == "error" else None)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self._check_host(request.url))

    def _check_host(self, url: str) -> None:
        if urlparse(url).hostname not in (None, "127.0.0.1"):
            self.complaints.append(f"a request to {url}")

    @property
    def panel(self) -> Locator:
        return self.page.locator(".panel-body")

    def open(self, query: str = "") -> None:
        self.page.goto(self.address + query)
        self.wait_for_picture()

    def wait_for_picture(self) -> None:
        self.page.wait_for_selector("[data-foldlens=drawn]", state="attached")

    def wait_for_step(self, step: int) -> None:
        expect(self.page.locator("[data-foldlens=drawn]")).to_have_attribute("data-step", str(step))

    def wait_for_card(self, label: str, key: str = "main") -> None:
        self.page.wait_for_function(_HAS_CARD, arg=[key, label])

    def step_count(self) -> str:
        """What the Rewrites tab shows, once folding has ended."""
        return str(self.page.wait_for_function(_STEP_COUNT).json_value())

    def press(self, label: str) -> None:
        self.page.get_by_role("button", name=label, exact=True).filter(visible=True).click()

    def go_to(self, page: str) -> None:
        self.page.locator(f".st-key-tab-{page} button:visible").click()

    def open_menu(self, label: str) -> Locator:
        self.page.get_by_test_id("stPopoverButton").filter(has_text=label, visible=True).click()
        return self.page.get_by_test_id("stPopoverBody")

    def upload(self, name: str, content: str | bytes) -> None:
        self.page.locator(".st-key-file-menu button:visible").click()
        data = content.encode() if isinstance(content, str) else content
        chooser = self.page.get_by_test_id("stPopoverBody").locator("input[type=file]")
        chooser.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})

    def find(self, text: str) -> None:
        self.page.get_by_role("textbox", name="Search").fill(text)
        self.page.keyboard.press("Enter")

    def cards(self, side: int = 0, key: str = "main") -> dict[str, Any]:
        """The cards and frames on the canvas, by node or, for a group, by label."""
        return {card.get("node", card["label"]): card for card in self.page.evaluate(_CARDS, key)[side]}

    def click_card(self, name: str, *, count: int = 1, side: int = 0, key: str = "main") -> None:
        card = self.cards(side, key)[name]
        point = {"x": card["x"] + card["w"] / 2, "y": card["y"] + 20}
        x, y = self.page.evaluate(_ON_SCREEN, [key, side, point])
        self.page.mouse.click(x, y, click_count=count)

    def camera(self, side: int = 0) -> Any:
        return self.page.evaluate("(side) => foldlens.viewer('main').stage.panes[side].camera", side)
