"""A real browser with no network."""

import io
import os
import re
import shutil
from contextlib import contextmanager

import matplotlib.image
import numpy as np

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
_MAPS = """Object.keys(window)
    .filter(name => name.startsWith('map_') && window[name] instanceof L.Map)
    .map(name => window[name])"""


def find_chromium():
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


class Tab:
    def __init__(self, browser, path, size=(1200, 800), **options):
        self.page = page = browser.new_page(
            viewport={"width": size[0], "height": size[1]}, **options
        )
        self.errors, self.requests = [], []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on(
            "console",
            lambda message: (
                message.type == "error"
                and "net::ERR" not in message.text
                and self.errors.append(message.text)
            ),
        )
        page.route(
            re.compile("^https?:"),
            lambda route: (self.requests.append(route.request.url), route.abort()),
        )
        page.goto(path.resolve().as_uri())
        page.frames[-1].wait_for_selector(".leaflet-control-layers", timeout=20_000)

    def on_map(self, script):
        return self.page.evaluate(f"(map => {script})({_MAPS}[0])")

    def position(self, place):
        point = self.on_map(f"map.latLngToContainerPoint([{place[1]}, {place[0]}])")
        return point["x"], point["y"]

    def color_at(self, place):
        x, y = self.position(place)
        return np.rint(255 * matplotlib.image.imread(io.BytesIO(self.page.screenshot()))[y, x, :3])

    def hover(self, place):
        self.page.mouse.move(*self.position(place))
        return self.page.locator(".geocluster-tip").last.text_content()

    def toggle(self, title):
        self.page.hover(".leaflet-control-layers")
        self.page.get_by_label(title, exact=True).click()
        self.page.mouse.move(5, 400)
