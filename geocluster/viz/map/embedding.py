"""Putting scripts and styles into a folium page itself, out of Jinja's reach."""

import base64
import functools
import json
import re
from importlib import resources
from typing import Any

import folium
from branca.element import Element, Figure

_SCRIPTS = "unpack", "canvas", "points", "shapes", "marks", "panel", "map"


class Verbatim(Element):
    """Text for the page. folium would run an ordinary element's text as a template."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **_: Any) -> str:
        return self.text


def asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")


def embed_libraries(figure: Figure) -> None:
    """Add Leaflet and our own code, under names that replace folium's links to them."""
    for name, text in _libraries().items():
        figure.header.add_child(Verbatim(text), name=name)


def embed_jquery(figure: Figure) -> None:
    """folium's popups need it."""
    figure.header.add_child(Verbatim(_script("jquery", "jquery.min.js")), name="jquery")


def render_repeatably(map_: folium.Map) -> str:
    """The page, with folium's random names replaced by serial numbers."""
    pending: list[Element] = [map_]
    elements = []
    while pending:
        elements.append(pending.pop())
        pending += elements[-1]._children.values()
    for number, element in enumerate(elements):
        element._id = str(number)
    return map_.get_root().render()


@functools.cache
def _libraries() -> dict[str, str]:
    style = re.sub(
        r"url\((images/[\w.-]+)\)",
        lambda found: f"url({_image(found[1])})",
        _file("leaflet", "leaflet.css").decode(),
    )
    pin, shadow = _image("images/marker-icon-2x.png"), _image("images/marker-shadow.png")
    icons = json.dumps({"iconUrl": pin, "shadowUrl": shadow, "iconRetinaUrl": None})
    pins = f'L.Icon.Default.imagePath=" ";L.Icon.Default.mergeOptions({icons});'
    own = "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    module = f'(() => {{\n"use strict";\n{own}\nreturn {{ addClusters, addLand }};\n}})()'
    return {
        "leaflet": f"{_script('leaflet', 'leaflet.js')}<script>{pins}</script>",
        "leaflet_css": f"<style>{style}</style>",
        "geocluster_css": f"<style>{asset('map.css')}</style>",
        "geocluster": f"<script>var geocluster = {module};</script>",
    }


def _file(library: str, name: str) -> bytes:
    return (resources.files(f"xstatic.pkg.{library}") / "data" / name).read_bytes()


def _script(library: str, name: str) -> str:
    return f"<script>{_file(library, name).decode().partition('//# sourceMappingURL')[0]}</script>"


def _image(name: str) -> str:
    return "data:image/png;base64," + base64.b64encode(_file("leaflet", name)).decode()
