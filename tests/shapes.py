"""Synthetic inputs, as (n, 2) arrays of longitude and latitude."""

import geopandas as gpd
import numpy as np
from hypothesis import strategies as st
from pyproj import Geod

RADIUS_M = 6_371_008.8
SPHERE = Geod(a=RADIUS_M, f=0)

AWKWARD_TEXTS = [
    "O'Brien's \"Inn\"",
    "tick`tock",
    "cost ${2*4}",
    "D:\\new\\1y",
    "x</script>y",
    "x<!--<script>y",
    "<img src=x onerror=window.ran=1>",
    "plot {{ 2*4 }}",
    "plot {{ B",
    "20{% less",
    "flat {#9",
    "杭州 naïve",
]


def offset(origin, east_north_m):
    """The places at these metres east and north of an origin, anywhere on the globe."""
    east, north = np.asarray(east_north_m, float).reshape(-1, 2).T
    starts = [np.full(east.size, float(value)) for value in origin]
    lon, lat, _ = SPHERE.fwd(*starts, np.degrees(np.arctan2(east, north)), np.hypot(east, north))
    return np.column_stack([lon, lat])


def town(origin, n, spread_m, seed=0, at=(0, 0)):
    return offset(origin, np.random.default_rng(seed).normal(at, spread_m, (n, 2)))


def towns(origin=(104.0, 30.0), sizes=(40, 40), spread_m=100, apart_m=5000, seed=0):
    """Towns in a row. `truth(sizes)` gives their labels."""
    parts = [town(origin, n, spread_m, seed + i, (i * apart_m, 0)) for i, n in enumerate(sizes)]
    return np.concatenate(parts)


def truth(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def city(n=3000, origin=(13.4, 52.5), seed=0, n_spots=10):
    """Hot spots of mixed width on a uniform background."""
    rng = np.random.default_rng(seed)
    spot = rng.integers(n_spots, size=n)
    metres = rng.uniform(-7000, 7000, (n_spots, 2))[spot]
    metres += rng.normal(size=(n, 2)) * rng.uniform(60, 450, n_spots)[spot, None]
    metres[: n // 5] = rng.uniform(-9000, 9000, (n // 5, 2))
    return offset(origin, metres)


def globe(n, seed=0):
    rng = np.random.default_rng(seed)
    return np.column_stack(
        [rng.uniform(-180, 180, n), np.degrees(np.arcsin(rng.uniform(-1, 1, n)))]
    )


def frame(points, crs=4326, index=None, **columns):
    geometry = gpd.points_from_xy(points[:, 0], points[:, 1])
    return gpd.GeoDataFrame({**columns, "geometry": geometry}, index=index, crs=crs)


ORIGINS = [(13.4, 52.5), (180, -17), (-179.99, 65), (0, 90), (77, -89.99), (45, 35.26), (-5, 0.001)]


@st.composite
def awkward_points(draw, least=0, most=250):
    """Towns, grids, lines and repeats, at the poles, the antimeridian and all over the globe."""
    n, seed = draw(st.integers(least, most)), draw(st.integers(0, 10**6))
    origin, rng = draw(st.sampled_from(ORIGINS)), np.random.default_rng(seed)
    kind = draw(st.sampled_from(["city", "rounded", "grid", "line", "globe", "antipodes"]))
    if kind == "globe":
        points = globe(n, seed)
    elif kind == "grid":
        points = rng.integers(0, 16, (n, 2)) * [0.01, -0.01 * np.sign(origin[1])] + origin
    elif kind == "line":
        points = offset(
            origin, np.column_stack([np.zeros(n), 200 * rng.integers(2 * n + 1, size=n)])
        )
    else:
        points = city(n, origin, seed, n_spots=4).round(3 if kind == "rounded" else 12)
    if kind == "antipodes":
        points[::2] = points[::2] * [1, -1] + [181, 0]
        points[:, 0] %= 360
    if n and draw(st.booleans()):
        points[: n // 3] = points[rng.integers(n, size=3)][rng.integers(3, size=n // 3)]
    return points


@st.composite
def weights_for(draw, points):
    """None, or whole weights of 1 or more."""
    seed = draw(st.none() | st.integers(0, 1000))
    return None if seed is None else np.random.default_rng(seed).geometric(0.5, len(points))
