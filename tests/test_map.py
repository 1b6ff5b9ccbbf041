"""The map, in Chromium with every outside request blocked."""

import html
import os

import folium
import numpy as np
import pandas as pd
import pytest
from branca.element import Figure

from geocluster import GeoclusterError
from geocluster.analysis.colors import NOISE_COLOR, PALETTE
from geocluster.viz.map import scene

from . import shapes
from .browser import Tab, chromium, find_chromium

# Two squares astride the antimeridian, one weak member, and a row of noise.
POINTS = np.array(
    [[x + dx, -17 + dy] for x in (179.5, 180.5) for dx in (-0.2, 0.2) for dy in (-0.2, 0.2)]
    + [[180, -16.5]]
)


def rgb(color):
    return np.array(list(bytes.fromhex(color[1:])))


@pytest.fixture
def out():
    points = np.column_stack([(POINTS[:, 0] + 180) % 360 - 180, POINTS[:, 1]])
    probability = [1, 1, 1, 0, 1, 1, 1, 1, 0]
    return shapes.frame(
        points,
        cluster_id=[0] * 4 + [1] * 4 + [-1],
        cluster_probability=probability,
        rooms=range(9),
        secret="hush",
    )


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    tabs = []

    def open_page(page, **options):
        path = tmp_path / f"{len(tabs)}.html"
        path.write_text(page if isinstance(page, str) else page.get_root().render(), "utf-8")
        tabs.append(Tab(browser, path, **options))
        return tabs[-1]

    yield open_page
    for tab in tabs:
        assert tab.errors == []
        tab.page.close()


def test_points_have_their_colours_and_switches_work(out, show):
    tab = show(out.cluster.explore())
    assert tab.requests and all("/tile/" in url for url in tab.requests)
    first, weak, second, noise = (tab.color_at(POINTS[row]) for row in (0, 3, 4, 8))
    assert (
        first.tolist() == rgb(PALETTE[0]).tolist() and noise.tolist() == rgb(NOISE_COLOR).tolist()
    )
    assert any(second.tolist() == rgb(color).tolist() for color in PALETTE[1:])
    assert (weak >= first).all() and weak.sum() > first.sum() + 150
    assert tab.page.is_visible(".leaflet-control-scale")
    for title, place in (
        ("Noise", POINTS[8]),
        ("Centroids", (179.5, -17)),
        ("Outlines", (179.4, -17.1)),
    ):
        before = tab.color_at(place)
        tab.toggle(title)
        assert tab.color_at(place).sum() > before.sum() + 10


def test_land_shows_with_no_request_at_all(show):
    tab = show(
        shapes.frame(np.array([[-30.0, -30], [60, 50]]), cluster_id=-1).cluster.explore(tiles=None)
    )
    assert tab.requests == []
    assert tab.color_at((20, 10)).tolist() == rgb("#f8f8f6").tolist()
    assert tab.color_at((-20, -10)).tolist() == rgb("#dde5ea").tolist()


def test_hover_and_panel(out, show):
    out["opened"], out["tags"], out["stars"] = (
        pd.Timestamp("2020-05-06"),
        [["a"]] * 9,
        [np.nan, 4.5, *[1] * 7],
    )
    tab = show(out.cluster.explore(["rooms", "opened", "tags", "stars"]))
    assert (
        tab.hover(POINTS[1])
        == "Cluster 0rooms1opened2020-05-06 00:00:00tags['a']stars4.5Probability1.00"
    )
    assert tab.hover(POINTS[8]).startswith("Noiserooms8")
    tab.page.locator(".geocluster-row").nth(1).click()
    assert tab.on_map(
        "map.getBounds().contains([-17.2, 180.7]) && !map.getBounds().contains([-17, 179.5])"
    )
    assert "Rows4" in tab.page.text_content(".geocluster-list table")


def test_awkward_text_appears_literally(show):
    texts = shapes.AWKWARD_TEXTS
    points = np.column_stack([np.arange(len(texts)), np.arange(len(texts)) % 3]) + 20.0
    out, title = (
        shapes.frame(points, cluster_id=range(len(texts)), **dict.fromkeys(texts, texts)),
        " ".join(texts),
    )
    tab = show(out.cluster.explore(texts, name=texts[0], title=title))
    assert tab.page.title() == tab.page.text_content(".geocluster-title") == title
    assert tab.page.locator(".geocluster-name").all_text_contents() == texts
    for place, text in zip(points, texts, strict=True):
        assert tab.hover(place) == text + "".join(heading + text for heading in texts)
    assert tab.page.evaluate("window.ran") is None


def test_a_phone_folds_the_panel_and_taps(out, show):
    tab = show(out.cluster.explore("rooms"), size=(375, 700), has_touch=True, is_mobile=True)
    assert not tab.page.is_visible(".geocluster-row")
    tab.page.touchscreen.tap(*tab.position(POINTS[2]))
    assert "rooms2" in tab.page.text_content(".geocluster-tip")
    tab.page.tap(".geocluster-title")
    assert tab.page.is_visible(".geocluster-row")


def test_ten_thousand_clusters_and_a_pole(show):
    points = np.r_[shapes.globe(30_000) * [0.2, 0.5], [[0, 90]]]
    tab = show(
        shapes.frame(points, cluster_id=np.arange(30_001) // 3).cluster.explore(
            outlines=False, centroids=False
        )
    )
    assert tab.hover((0, 85.0511)) == "Cluster 10000"
    assert tab.page.locator(".geocluster-row").count() < 1000
    tab.page.fill(".geocluster-search", "9876")
    assert tab.page.locator(".geocluster-name").all_text_contents() == ["Cluster 9876"]


def test_sites_and_service_circles(show):
    rows = shapes.frame(shapes.towns(sizes=(40, 30)), rooms=2)
    tab = show(
        rows.cluster.cover("2 km", fixed=[[104, 30]], weight="rooms").cluster.explore(
            weight="rooms"
        )
    )
    assert tab.color_at((104, 30)).tolist() == rgb("#222222").tolist()
    assert tab.page.locator(".geocluster-tag").count() == 1
    assert "Cover · radius=2 km" in tab.page.text_content(
        "summary"
    ) and "proven optimal" in tab.page.text_content("summary")
    before = tab.page.screenshot()
    tab.toggle("Service circles")
    tab.page.wait_for_selector(".leaflet-control-layers-expanded", state="detached")
    assert tab.page.screenshot() != before


def test_a_users_markers_and_popups_work_offline(out, show):
    map_ = out.cluster.explore(tiles=None)
    folium.Marker([-17, 180], popup="Head office").add_to(map_)
    folium.LayerControl().add_to(map_)
    tab = show(map_)
    assert tab.page.eval_on_selector(".leaflet-marker-icon", "icon => icon.naturalWidth") > 0
    tab.page.click(".leaflet-marker-icon")
    assert tab.page.text_content(".leaflet-popup-content").strip() == "Head office"
    assert tab.requests == []


def test_icons_and_plugins_get_their_libraries(out):
    from folium.plugins import MarkerCluster

    map_ = out.cluster.explore()
    folium.Marker([-17, 180], icon=folium.Icon("red")).add_to(MarkerCluster().add_to(map_))
    page = map_.get_root().render()
    assert (
        page.index("Leaflet 1.9")
        < page.index("awesome-markers.js")
        < page.index("markercluster.js")
    )
    assert "dist/leaflet.js" not in page


def test_a_users_own_map_two_maps_and_a_notebook(out, show):
    own = folium.Map([-17, 180], zoom_start=9, tiles=None)
    assert out.cluster.explore(m=own) is own
    assert show(own).color_at(POINTS[0]).tolist() == rgb(PALETTE[0]).tolist()
    figure = Figure()
    for _ in range(2):
        figure.add_child(out.cluster.explore())
    tab = show(figure)
    tab.page.wait_for_function("document.querySelectorAll('.geocluster-panel').length == 2")
    frame = show(out.cluster.explore(title=html.escape("<b>"))._repr_html_()).page.frames[-1]
    assert frame.text_content(".geocluster-title") == "&lt;b&gt;"


def test_no_rows(out, show):
    assert "0 clusters · 0 rows" in show(out[:0].cluster.explore("rooms")).page.text_content(
        "summary"
    )


def test_the_same_call_writes_the_same_bytes_and_only_named_columns(out, tmp_path, show):
    out.cluster.to_html(tmp_path / "a.html", tooltip="rooms")
    out.drop(columns="secret").cluster.to_html(tmp_path / "b.html", tooltip="rooms")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert "rooms3" in show((tmp_path / "a.html").read_text("utf-8")).hover(POINTS[3])


def test_neighbours_get_different_colours():
    grid = np.mgrid[:12, :12].reshape(2, -1).T / 100 + 20
    clusters = shapes.frame(
        grid, cluster_id=np.random.default_rng(0).permutation(144)
    ).cluster._clusters("cluster_id", None, None, None)
    colors = scene.build_scene(clusters, scene.Look())["clusters"]["colors"][
        clusters.labelled.codes
    ].reshape(12, 12)
    assert np.diff(colors, axis=0).all() and np.diff(colors, axis=1).all()


def test_refusals(out):
    with pytest.raises(GeoclusterError, match=r"A map holds 3,000,000 rows.*sample"):
        pd.DataFrame(index=range(3_000_001)).cluster.explore()
    with pytest.raises(GeoclusterError, match="tooltip='beds' is not a column"):
        out.cluster.explore("beds")
