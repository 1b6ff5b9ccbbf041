"""Draws the manual's pictures. Run `python -m scripts.build_pictures`; it needs Chromium."""

import tempfile
from pathlib import Path

import geocluster
from tests.browser import Tab, chromium

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    towns = geocluster.datasets.places()
    model = geocluster.HDBSCAN(15, 5)
    peopled, shanghai = towns.query("population > 0"), towns.query("name == 'Shanghai'")
    maps = {
        "map": ("Yangtze delta towns", model.fit_frame(towns)),
        "cover": ("Depots within 80 km", peopled.cluster.cover("80 km", fixed=shanghai)),
    }
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for name, (title, out) in maps.items():
            page = Path(folder, f"{name}.html")
            out.cluster.to_html(page, name="name", weight="population", title=title, tiles=None)
            Tab(browser, page, (1040, 620)).page.screenshot(path=IMAGES / f"{name}.png")
    trees = {
        "spanning": model.minimum_spanning_tree_,
        "linkage": model.single_linkage_tree_,
        "condensed": model.condensed_tree_,
    }
    for name, tree in trees.items():
        tree.plot().figure.savefig(IMAGES / f"{name}-tree.png", dpi=80, bbox_inches="tight")


if __name__ == "__main__":
    main()
