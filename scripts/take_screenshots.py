"""Retake the pictures in docs/images from the running app: python -m scripts.take_screenshots

It needs the `tensorflow` extra, to make a ConvNeXt.
"""

import tempfile
from pathlib import Path

from playwright.sync_api import Browser, expect

from tests.ui.driver import App, chromium, foldlens_view

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SETTLING_MS = 800


def take(app: App, name: str) -> None:
    app.step_count()
    app.page.mouse.move(0, 0)
    app.page.wait_for_timeout(SETTLING_MS)
    app.page.screenshot(path=IMAGES / f"{name}.png")


def new_tab(browser: Browser, address: str) -> App:
    return App(browser.new_page(viewport={"width": 1600, "height": 950}), address)


def take_convnext(browser: Browser) -> None:
    import keras

    with tempfile.TemporaryDirectory() as folder:
        keras.applications.ConvNeXtTiny(weights=None).export(f"{folder}/convnext")
        with foldlens_view(Path(folder), "convnext", "--dim=batch=1") as address:
            app = App(browser.new_page(viewport={"width": 1440, "height": 900}), address)
            app.open()
            app.press("Layers")
            take(app, "layers")


def main() -> None:
    with foldlens_view(IMAGES) as address, chromium() as browser:
        app = new_tab(browser, address)
        app.open()
        take(app, "graph")

        app.open("?step=1")
        app.press("Chains")
        app.wait_for_card("norm/offset")
        take(app, "step")

        app.open("?sample=conv3d_training.pb")
        take(app, "training")

        app.page.emulate_media(color_scheme="dark")
        app.open("?sample=transformer_block.pb")
        app.find("Shape")
        expect(app.panel).to_contain_text("each was tried")
        take(app, "why-not")

        take_convnext(browser)


if __name__ == "__main__":
    main()
