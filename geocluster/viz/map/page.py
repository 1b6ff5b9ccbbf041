"""The interactive map: a real `folium.Map` with one canvas for all the points."""

import html
import json
from collections.abc import Container
from typing import Any, cast

import folium
import numpy as np
import xyzservices
import xyzservices.providers
from branca.element import Element, Figure, MacroElement

from ...analysis.clusters import Clusters
from ...checks import require
from ...core.globe import sphere
from ...errors import GeoclusterError, shown
from .embedding import Verbatim, asset, embed_jquery, embed_libraries
from .packing import MAX_LATITUDE, pack
from .scene import Look, build_scene, check_drawable

__all__ = ["Look", "base_layers", "check_drawable", "explore"]

MAX_DATA_BYTES = 200_000_000
_MAX_ZOOM = 21
_LAND_CREDIT = "Land: Natural Earth"


class ClusterLayer(MacroElement):
    """The clusters, their panel and their layer switch."""

    def __init__(self, packed: str, base_layers: list[folium.TileLayer] | None) -> None:
        super().__init__()
        self._name, self._packed, self._base_layers = "Clusters", packed, base_layers

    def render(self, **_: Any) -> Any:
        figure, map_name = cast(Figure, self.get_root()), cast(Element, self._parent).get_name()
        embed_libraries(figure)
        bases = ",".join(
            f"[{_literal(tiles.layer_name)},{tiles.get_name()}]"
            for tiles in self._base_layers or ()
        )
        layer = f'geocluster.addClusters({map_name}, "{self._packed}", [{bases}])'
        script = f"var {self.get_name()} = {layer};"
        if self._base_layers is not None:
            land = asset("land.b64").strip()
            script += f'\ngeocluster.addLand({map_name}, "{land}", "{_LAND_CREDIT}");'
        figure.script.add_child(Verbatim(script), name=self.get_name())


class ClusterMap(folium.Map):
    """A map that asks no server for code, until something is added that needs it."""

    glyphicons_css = ""

    def __init__(self, bounds: list[list[float]], title: str) -> None:
        super().__init__(
            np.mean(bounds, axis=0).tolist(),
            tiles=None,
            control_scale=True,
            zoom_snap=0.25,
            zoom_start=2,
            font_size="12px",
        )
        self.options["max_zoom"], self._title = _MAX_ZOOM, title
        self.default_js, self.default_css = [], []

    def render(self, **kwargs: Any) -> Any:
        figure, own = cast(Figure, self.get_root()), (ClusterLayer, folium.TileLayer)
        added = [child for child in self._children.values() if not isinstance(child, own)]
        title = Verbatim(f"<title>{html.escape(self._title)}</title>")
        figure.header.add_child(title, name="title")
        embed_libraries(figure)
        if added:
            embed_jquery(figure)
        if any(map(_needs_folium_libraries, added)):
            self._link_folium_libraries(embedded=figure.header._children)
        super().render(**kwargs)

    def _link_folium_libraries(self, embedded: Container[str]) -> None:
        self.glyphicons_css = folium.Map.glyphicons_css
        for name, url in folium.Map.default_js:
            if name not in embedded:
                self.add_js_link(name, url)
        for name, url in folium.Map.default_css:
            if name not in embedded:
                self.add_css_link(name, url)


def explore(
    clusters: Clusters, look: Look, tiles: Any, attribution: str | None, map_: folium.Map | None
) -> folium.Map:
    require(map_ is None or isinstance(map_, folium.Map), "m", map_, "a folium.Map")
    layers = base_layers(tiles) if map_ is None else None
    packed = pack(build_scene(clusters, look) | {"fit": map_ is None})
    if len(packed) > MAX_DATA_BYTES:
        raise GeoclusterError(
            f"The map would take {len(packed) / 1e6:,.0f} MB, and browsers fail past "
            f"{MAX_DATA_BYTES / 1e6:,.0f} MB. Name fewer or shorter tooltip= columns."
        )
    if map_ is None:
        map_ = ClusterMap(_bounds(clusters), "Clusters" if look.title is None else str(look.title))
        for layer in layers or ():
            map_.add_child(layer)
    map_.add_child(ClusterLayer(packed, layers))
    return map_


def _needs_folium_libraries(element: Any) -> bool:
    """Icons and plugins may use the fonts and scripts that folium links to by default."""
    if isinstance(element, folium.Icon) or ".plugins" in type(element).__module__:
        return True
    held = filter(None, (getattr(element, name, None) for name in ("marker", "icon")))
    return any(map(_needs_folium_libraries, [*element._children.values(), *held]))


def _bounds(clusters: Clusters) -> list[list[float]]:
    places = clusters.labelled.places
    if not places.located.any():
        return [[-60, -180], [75, 180]]
    lon = sphere.unwrapped(places.lon[places.located])
    lat = places.lat[places.located].clip(-MAX_LATITUDE, MAX_LATITUDE)
    return [[lat.min(), lon.min()], [lat.max(), lon.max()]]


def base_layers(tiles: Any) -> list[folium.TileLayer]:
    """The tiles asked for, and OpenStreetMap to switch to."""
    if tiles is None:
        return []
    if not isinstance(tiles, folium.TileLayer):
        tiles = _tile_layer(_provider(tiles), show=True)
    streets = _tile_layer(xyzservices.providers.OpenStreetMap.Mapnik, show=False)
    return [tiles] if tiles.tiles == streets.tiles else [tiles, streets]


def _provider(tiles: Any) -> xyzservices.TileProvider:
    if isinstance(tiles, str) and "{z}" in tiles:
        return xyzservices.TileProvider(name="Tiles", url=tiles, attribution="Custom tiles")
    provider = tiles
    try:
        if not isinstance(tiles, xyzservices.TileProvider):
            name = "OpenStreetMap.Mapnik" if str(tiles).lower() == "openstreetmap" else str(tiles)
            provider = xyzservices.providers.query_name(name)
    except ValueError:
        raise GeoclusterError(
            f"tiles={shown(tiles)} is not a known provider. Give a name from xyzservices, such as "
            '"Esri.WorldImagery", a URL with {z}, {x} and {y}, a folium.TileLayer, or None.'
        ) from None
    if provider.requires_token():
        raise GeoclusterError(
            f"{provider.name} needs a key: pass xyzservices' provider, with the key set, as tiles=."
        )
    return provider


def _tile_layer(provider: xyzservices.TileProvider, *, show: bool) -> folium.TileLayer:
    url = provider.build_url(fill_subdomain=False, scale_factor="{r}")
    return folium.TileLayer(
        url,
        attr=provider.html_attribution,
        name=provider.name.removesuffix(".Mapnik").replace(".", " "),
        max_zoom=_MAX_ZOOM,
        max_native_zoom=provider.get("max_zoom", 18),
        subdomains=provider.get("subdomains", "abc"),
        show=show,
    )


def _literal(text: str) -> str:
    return json.dumps(html.escape(text))
