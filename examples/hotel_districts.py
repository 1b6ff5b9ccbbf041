"""From a spreadsheet of hotels to districts, their centroids, a workbook and a map.

Usage: python hotel_districts.py [hotels.xlsx]. With no file it reads a synthetic sheet.
"""

import sys
from pathlib import Path

import geocluster

path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("synthetic_hotels.xlsx")
hotels = geocluster.read(path)
out = hotels.cluster.hdbscan()
print(out.cluster.centroids())
out.cluster.to_excel("districts.xlsx")
out.cluster.to_html("districts.html", title=f"Hotel districts in {Path(path).name}")
print("Wrote districts.xlsx and districts.html")
