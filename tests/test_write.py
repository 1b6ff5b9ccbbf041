"""Workbooks, and files that are replaced whole or not at all."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import geocluster
from geocluster.io import workbook

from . import shapes

TEXTS = ["=1+1", "@x", "http://a.example", "007", "<r>x</r>", "{=A1}"]


@pytest.fixture
def out():
    points = np.r_[shapes.towns(sizes=(3, 2)), [[np.nan] * 2]]
    when = pd.to_datetime(["2027-01-02"] * 5 + [None])
    columns = {
        "=text": TEXTS,
        "rooms": [-1, 2, 3, 4, 5, np.inf],
        "when": when,
        "zoned": when.tz_localize("UTC"),
        "id": 2**60,
    }
    return shapes.frame(points, **columns).to_crs(3857).cluster.dbscan("1 km", 2)


def test_the_workbook(out, tmp_path):
    out.cluster.to_excel(path := tmp_path / "study.xlsx", name="=text", agg={"rooms": "sum"})
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["clusters", "points", "parameters"]
    for sheet in book:
        assert sheet.freeze_panes == "A2" and sheet.column_dimensions["A"].width > 9
        assert not any(cell.data_type == "f" or cell.hyperlink for row in sheet for cell in row)
    assert pd.read_excel(path, "clusters", engine="openpyxl").rooms_sum.tolist() == [4, 9]
    assert [cell.value for cell in book["points"]["A"]] == ["=text", *TEXTS]
    assert [cell.value for cell in book["points"][2]][1:5] == [
        -1,
        datetime.datetime(2027, 1, 2),
        "2027-01-02 00:00:00+00:00",
        str(2**60),
    ]
    assert dict(book["parameters"].values)["eps"] == "1 km"
    back = geocluster.read(path)
    assert back.cluster_id.equals(out.cluster_id)
    np.testing.assert_allclose(back.get_coordinates(), out[:5].to_crs(4326).get_coordinates())


def test_what_a_sheet_cannot_hold_is_refused(out, tmp_path, monkeypatch):
    with pytest.raises(geocluster.GeoclusterError, match="A cell holds 32,767"):
        out.assign(essay="x" * 40_000).cluster.to_excel(tmp_path / "a.xlsx")
    monkeypatch.setattr(workbook, "MAX_ROWS", 5)
    with pytest.raises(geocluster.GeoclusterError, match="holds 5 rows, but there are 6"):
        out.cluster.to_excel(tmp_path / "a.xlsx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("method", ["to_html", "to_excel"])
def test_a_failed_write_leaves_the_older_file_whole(out, tmp_path, method):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "old").write_text("precious")
    getattr(out.cluster, method)(tmp_path / "warm")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))  # As good as a full disk.
    try:
        with pytest.raises(OSError, match="too large"):
            getattr(out.cluster, method)(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "precious"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["old", "warm"]
