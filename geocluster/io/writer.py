"""Writing a result, by the ending of its file's name."""

import os
from typing import Any

import pandas as pd

from ..analysis.clusters import Clusters
from ..frame.labels import Labelled
from ..progress import working
from .atomic import replacing


def write(
    frame: pd.DataFrame,
    path: str | os.PathLike[str],
    ending: str | None,
    overwrite: bool,
    options: dict[str, Any],
) -> None:
    """Write the format of `ending`, or by default that of the path's own."""
    if ending == ".html":
        from ..viz.map.embedding import render_repeatably

        with replacing(path) as draft:
            map_ = frame.cluster.explore(**options)
            page = render_repeatably(map_) if options.get("m") is None else map_.get_root().render()
            draft.write_bytes(page.encode(errors="replace"))
        return
    from . import workbook

    workbook.check_fits(frame)
    with working(-1, "auto"):
        labelled = Labelled.read(frame, options["column"], options["lon"], options["lat"])
        clusters = Clusters(labelled, options["weight"])
        workbook.write_workbook(clusters, path, options["name"], options["agg"])
