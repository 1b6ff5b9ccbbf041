"""Putting scripts and styles into a folium page itself, out of Jinja's reach."""

import base64
import functools
import html
import json
import re
from importlib import resources
from typing import Any

import folium
from branca.element import Element, Figure

_SCRIPTS = [
    *("unpack", "dom", "boxes", "canvas", "paths", "circles", "symbols", "stamps"),  # Tools.
    *("rows", "overview", "overlay", "result"),  # What there is to show.
    *("ground", "dots", "shapes", "marks"),  # Painting it.
    *("card", "key", "search", "list", "panel", "tiles", "switch", "pointer"),  # What readers use.
    *("camera", "viewer", "main"),
]
_STYLES = "page", "panel", "list", "card"


class Verbatim(Element):
    """Text for the page. folium would run an ordinary element's text as a template."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **_: Any) -> str:
        return self.text


def literal(value: Any) -> str:
    """JSON that can stand in a script element, whatever text it holds."""
    return json.dumps(value).replace("<", "\\u003c")


def inert(text: str) -> str:
    """Text as HTML that a template leaves alone, for what folium and Leaflet write themselves."""
    return html.escape(text).replace("{", "&#123;").replace("}", "&#125;")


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
    module = f'(() => {{\n"use strict";\n{own}\nreturn {{ addClusters, addGround }};\n}})()'
    own_style = "\n".join(asset(f"{name}.css") for name in _STYLES)
    return {
        "leaflet": f"{_script('leaflet', 'leaflet.js')}<script>{pins}</script>",
        "leaflet_css": f"<style>{style}</style>",
        "geocluster_css": f"<style>{own_style}</style>",
        "geocluster": f"<script>var geocluster = {module};</script>",
    }


def _file(library: str, name: str) -> bytes:
    return (resources.files(f"xstatic.pkg.{library}") / "data" / name).read_bytes()


def _script(library: str, name: str) -> str:
    return f"<script>{_file(library, name).decode().partition('//# sourceMappingURL')[0]}</script>"


def _image(name: str) -> str:
    return "data:image/png;base64," + base64.b64encode(_file("leaflet", name)).decode()
