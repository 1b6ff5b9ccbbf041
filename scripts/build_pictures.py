"""Draws the manual's pictures. Run `python -m scripts.build_pictures`; it needs Chromium."""

import tempfile
from pathlib import Path

import geocluster
from tests.browser import Tab, chromium

IMAGES = Path(__file__).parents[1] / "docs" / "images"
NETWORK = Path(__file__).parents[1] / "examples" / "synthetic_network"


def main() -> None:
    shops = geocluster.datasets.helsinki_places()
    walk = geocluster.datasets.helsinki_roads("walk")
    stores, depots = (geocluster.read(NETWORK / f"{name}.csv") for name in ("stores", "depots"))
    maps = {
        "map": (
            shops.cluster.cover("4 min", share=0.95, travel=walk),
            {"title": "Lockers within a 4-minute walk", "roads": walk},
        ),
        "cover": (
            stores.cluster.cover("80 km", fixed=depots),
            {"title": "Every synthetic store within 80 km of a depot"},
        ),
    }
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for name, (out, look) in maps.items():
            page = Path(folder, f"{name}.html")
            out.cluster.to_html(page, tiles=None, **look)
            Tab(browser, page, (1040, 640)).page.screenshot(path=IMAGES / f"{name}.png")
    model = geocluster.HDBSCAN(15, 5).fit(geocluster.datasets.places())
    trees = {
        "spanning": model.minimum_spanning_tree_,
        "linkage": model.single_linkage_tree_,
        "condensed": model.condensed_tree_,
    }
    for name, tree in trees.items():
        tree.plot().figure.savefig(IMAGES / f"{name}-tree.png", dpi=80, bbox_inches="tight")


if __name__ == "__main__":
    main()
