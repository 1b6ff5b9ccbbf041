import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from geocluster import GeoclusterError, GeoclusterWarning, read
from geocluster.io import limits, reader

from .. import shapes

POINTS = [[121.5, 31.24], [-70.25, -33.5]]
CLEAN = """name,zip,country,rooms,lat,lon
"Café, Bar",01234,NA,12,31.24,121.5
Inn,20000,CN,,-33.5,-70.25
"""
SEMICOLONS = """name;zip;country;rooms;lat;lon
Café, Bar;01234;NA;12;31,24;121,5
Inn;20000;CN;;-33,5;-70,25
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="places.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assert_clean(frame):
    assert list(frame) == ["name", "zip", "country", "rooms", "lat", "lon", "geometry"]
    assert frame.iloc[:, :3].to_numpy().tolist() == [
        ["Café, Bar", "01234", "NA"],
        ["Inn", "20000", "CN"],
    ]
    assert frame.rooms.tolist() == [12, pd.NA] and frame.crs == 4326
    np.testing.assert_allclose(frame.get_coordinates(), POINTS)
    np.testing.assert_allclose(frame[["lon", "lat"]], POINTS)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        CLEAN.replace("31.24", '"31,24"').replace("121.5", '"121,5"'),
        "Hotels by latitude, longitude\n\n,,,,,\n" + CLEAN,
        CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("5\n", "5,\n"),
        CLEAN.replace(",", ", ").replace(",  ", ", "),
        CLEAN.replace("31.24", "31°14′24″N")
        .replace("-33.5", "33.5°S")
        .replace("-70.25", "W 70° 15'")
        .replace("121.5", " +121.5 "),
        CLEAN.replace("-33.5", "−33.5").replace("31.24", "'31.24"),
    ],
)
def test_every_way_to_save_a_csv(saved, text):
    assert_clean(read(saved(text)))


def test_compressed_and_encoded(saved):
    assert_clean(read(saved(gzip.compress(SEMICOLONS.encode()), "places.TSV.gz")))
    for encoding in "gbk", "cp1252", "utf-16", "utf-16-le":
        path = saved(CLEAN.encode(encoding))
        assert_clean(read(path, encoding=encoding))
        with pytest.raises(GeoclusterError, match=r'encoding=.*"gbk", "cp1252" or "utf-16"'):
            read(path)


@pytest.mark.parametrize(
    "header",
    [
        "Longitude,Latitude",
        " LNG , Lat",
        "VL_LONGITUDE,VL_LATITUDE",
        "pickup_lng,pickup_lat",
        "decimalLongitude,decimalLatitude",
        "经度,纬度",
        "經度(度),緯度(度)",
        "X,Y",
        "POINT_X,POINT_Y",
        "gpslon,gpslat",
        "Long (°E),Lat (°N)",
    ],
)
def test_coordinates_are_found_by_name(saved, header):
    frame = read(saved(f"plate,{header},long_name,salon\n1,121.5,31.24,a,b\n2,-70.25,-33.5,c,d\n"))
    assert frame.get_coordinates().to_numpy().tolist() == POINTS


@pytest.mark.parametrize(
    "text",
    [
        "id,the_geom\n1,POINT (121.5 31.24)\n2,SRID=4326;POINT(-70.25 -33.5)\n",
        'Stops\nid,kind,Location\n1,a,"(31.24, 121.5)"\n2,b,"(-33.5, -70.25)"\n',
        'id,lng_lat\n1,"121.5,31.24"\n2,"-70.25,-33.5"\n',
        "id;where\n1;31.24°N, 121.5°E\n2;33°30'S, 70°15'W\n",
    ],
)
def test_coordinates_are_found_in_one_column(saved, text):
    np.testing.assert_allclose(read(saved(text)).get_coordinates(), POINTS)


def test_codes_stay_text_and_quantities_are_numbers(saved):
    frame = read(
        saved(
            "lat;lon;phone;id;code;price;beds;open;count\n1,5;2,5;+4930;12345678901234567890;12E3;9,5;NA;TRUE;1.234\n1,5;2,5;+4931;2;1;10;3;FALSE;5\n"
        )
    )
    assert frame.iloc[0, 2:9].tolist() == [
        "+4930",
        "12345678901234567890",
        "12E3",
        9.5,
        pd.NA,
        True,
        "1.234",
    ]


def test_empty_and_unreadable_coordinates_keep_their_rows(saved):
    path = saved(
        "id,lat,lon\n" + "1,1.5,2.5\n" * 4 + "2,,\n3,n/a,5\n4,see 12,5\n5,5,5858W\n6,12°E,5\n"
    )
    with pytest.warns(
        GeoclusterWarning, match="3 of 9 rows.*'5858W' in row 7.*'see 12' in row 6"
    ) as caught:
        frame = read(path)
    assert len(caught) == 1
    assert frame.geometry.isna().tolist() == [False] * 4 + [True] * 5
    assert frame.lat[6] == "see 12"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a,b\n1,2\n",
            "Found no coordinates. The columns are 'a', 'b'. Name two with lon= and lat=",
        ),
        (
            "from_lat,from_lon,to_lat,to_lon\n1,2,3,4\n",
            r"could be \('from_lon', 'from_lat'\) or \('to_lon'.*lon= and lat=",
        ),
        ("lat,lat,lon\n1,2,3\n", "could be"),
        ("x,y\n530000,180000\n", "crs="),
        ("lat,lon\nnorth,1\nsouth,2\n3,3\n", "Most values are not coordinates in column 'lat'"),
        ("name,lat,lon\na,1.5,2.5\nb, c,1.5,2.5\n", "Line 3 has 4 cells"),
        ("lat,lon\n31,2,121,5\n", "Line 2 has 4 cells"),
        ('lat,lon,name\n1.5,2.5,"Inn\n1.6,2.6,Bar\n', "quote before 'Inn' is not closed"),
        ('name,lat,lon\n"Inn,1.5,2.5\nBar,1.6,2.6\n', "is not closed"),
        ("", "is empty"),
    ],
)
def test_a_doubtful_file_names_the_cause(saved, text, message):
    with pytest.raises(GeoclusterError, match=message):
        read(saved(text))


def test_named_columns_and_a_crs(saved):
    frame = read(saved("Survey\na,b,c\n530000,180000,1\n"), lon="a", lat="b", crs=27700)
    assert frame.crs == 27700
    np.testing.assert_allclose(frame.to_crs(4326).get_coordinates(), [[-0.128, 51.504]], atol=0.002)


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Hotels")
    rows = [
        ["Hotels, 2027"],
        [],
        CLEAN.split("\n")[0].split(","),
        ["Café, Bar", "01234", "NA", "12", "31,24", 121.5],
        [],
        ["Inn", 20000, "CN", None, -33.5, "70°15'W"],
    ]
    for row in rows:
        sheet.append([None, *row])
    book.save(path := tmp_path / "places.xlsx")
    assert_clean(read(path))
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.warns(GeoclusterWarning, match="only 'Hotels'.*sheet="):
        read(path)
    assert_clean(read(path, sheet=2))
    with pytest.raises(GeoclusterError, match="no sheet='Shops'"):
        read(path, sheet="Shops")


@pytest.mark.parametrize(
    "name",
    ["a.geojson", "a.gpkg", "a.shp.zip", "a.kml", "a.gpx", "a.parquet", "plain.parquet", "a.ods"],
)
def test_other_formats(tmp_path, name):
    frame, path = shapes.frame(np.array(POINTS), name=["007", "NA"]), tmp_path / name
    table = pd.DataFrame(POINTS, columns=["lon", "lat"]).assign(name=frame["name"])
    if name.endswith("parquet"):
        (frame if name == "a.parquet" else table).to_parquet(path)
    elif name.endswith("ods"):
        reader.pyogrio.write_dataframe(table, path)
    else:
        frame.to_file(path, driver="ESRI Shapefile" if name.endswith("zip") else None)
    back = read(path)
    assert back.get_coordinates().to_numpy().tolist() == POINTS
    assert back.rename(columns=str.lower)["name"].tolist() == ["007", "NA"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.gpkg", "a.csv.gz", "a.docx"])
def test_a_damaged_file(saved, name):
    with pytest.raises(GeoclusterError, match=name):
        read(saved(b"not what it says", name))


def test_size_limits_look_inside_archives(saved, tmp_path, monkeypatch):
    for module in (limits,):
        monkeypatch.setattr(module, "MAX_BYTES", 5000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", CLEAN * 100)
    for path in (
        saved(CLEAN * 100),
        saved(gzip.compress(CLEAN.encode() * 100), "a.csv.gz"),
        tmp_path / "a.xlsx",
    ):
        with pytest.raises(GeoclusterError, match="holds more than"):
            read(path)


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (",", ['"1,500"', "12"], [1500, 12]),
        (",", ['"1,200.25"', "0.5"], [1200.25, 0.5]),
        (";", ["1.200,25", "80,5"], [1200.25, 80.5]),
        (";", ["1\u00a0200,25", "80"], [1200.25, 80]),
        (";", ["1,500", "12"], [1.5, 12]),
        (";", ["1.500", "12"], ["1.500", "12"]),
        (",", ["612 345 678", "699 111 222"], ["612 345 678", "699 111 222"]),
    ],
)
def test_thousands_separators(tmp_path, delimiter, cells, expected):
    degrees = "31,2;121,5" if delimiter == ";" else "31.2,121.5"
    lines = ["lat,lon,n".replace(",", delimiter), *(degrees + delimiter + cell for cell in cells)]
    (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    assert read(tmp_path / "a.csv")["n"].tolist() == expected


def test_a_point_that_could_mark_thousands_is_not_guessed(tmp_path):
    cells = {"lat": ["31.240", "31.250"], "lon": 121.5, "rooms": [12, "1.500"], "km": [12, 1.234]}
    pd.DataFrame(cells).to_excel(tmp_path / "a.xlsx", index=False)
    hotels = read(tmp_path / "a.xlsx")
    assert hotels.geometry.y.tolist() == [31.24, 31.25] and hotels["km"].tolist() == [12, 1.234]
    with pytest.raises(GeoclusterError, match=r"'1\.500'.*thousands"):
        hotels.cluster.kmeans(1, weight="rooms")


def test_geojson_whose_coordinates_are_text_is_reported(tmp_path):
    point = '{"type": "Point", "coordinates": ["121.5", "31.2"]}'
    feature = f'{{"type": "Feature", "properties": {{}}, "geometry": {point}}}'
    (tmp_path / "a.geojson").write_text(f'{{"type": "FeatureCollection", "features": [{feature}]}}')
    with pytest.warns(GeoclusterWarning, match="must be numbers"):
        assert len(read(tmp_path / "a.geojson")) == 1
