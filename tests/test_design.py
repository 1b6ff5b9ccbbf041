"""Rules of the package's design that a linter does not hold."""

import ast
from collections import namedtuple
from pathlib import Path

from mypy import api

import geocluster

PACKAGE = Path(geocluster.__file__).parent

SCRIPT = """
import pandas as pd

from geocluster import KMeans
from geocluster.accessor import ClusterAccessor

cluster = ClusterAccessor(pd.DataFrame())
cluster.hdbscan(15, min_samples=5, weight="rooms")
KMeans(3, center="median").fit([[0, 0]]).labels_.max()
cluster.hdbscan(min_cluster_sise=15)
cluster.kmeans(center="middle")
cluster.dbscan()
cluster.sumary()
KMeans(n_cluster=3)
reveal_type(cluster.cover("5 km"))
"""


def test_a_type_checker_sees_parameters_and_results(tmp_path, monkeypatch):
    (tmp_path / "geopandas.pyi").write_text("class GeoDataFrame: ...\nclass GeoSeries: ...\n")
    (script := tmp_path / "study.py").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(PACKAGE.parent))
    options = "--ignore-missing-imports", "--follow-imports=silent", "--no-site-packages"
    report = api.run([script.name, *options])[0]
    found = {
        int(line.split(":")[1]): line
        for line in report.splitlines()[:-1][::-1]
        if line.startswith("study")
    }
    expected = [
        '"min_cluster_sise"',
        "'middle'",
        "Too few",
        '"sumary"',
        '"n_cluster"',
        "GeoDataFrame",
    ]
    assert sorted(found) == list(range(10, 16)), report
    assert all(text in found[line] for line, text in enumerate(expected, 10)), report


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def test_no_module_uses_anothers_private_members():
    defined, used = {}, {}
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        defined[path] = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
        defined[path] |= {
            n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        }
        defined[path] |= {n.attr for n in attributes if isinstance(n.ctx, ast.Store)}
        used[path] = {node.attr for node in attributes}
        used[path] |= {own.name for n in nodes if isinstance(n, ast.ImportFrom) for own in n.names}
    ours = set(filter(is_private, set().union(*defined.values())))
    ours -= set(dir(namedtuple("Any", "")))  # `_replace` and the like are public.
    assert ours
    assert {path.name: names for path in used if (names := used[path] & ours - defined[path])} == {}
