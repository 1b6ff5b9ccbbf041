"""Most of a short script's time is imports, so it must load only what it uses."""

import subprocess
import sys

import pytest

HEAVY = {
    *("dask", "folium", "highspy", "matplotlib", "osmium", "pyogrio", "python_calamine"),
    *("scipy.linalg", "scipy.sparse", "scipy.spatial", "sklearn", "xlsxturbo"),
    "numba.np.arraymath",  # Needed to compile, but not to run what is compiled.
}
SCRIPTS = {
    "library": """import geocluster
out = geocluster.read("a.csv").cluster.dbscan("20 km", 2)
out.cluster.centroids(), out.cluster.summary()""",
    "command line": """from geocluster.cli import main
try:
    main("hdbscan a.csv -o b.csv".split())
except SystemExit as end:
    assert end.code == 0""",
}


@pytest.mark.parametrize("face", SCRIPTS)
def test_clustering_a_file_imports_only_what_it_uses(face, tmp_path):
    rows = "".join(f"{town}.0{i},50.5\n" for town in (5, 9) for i in range(30))
    (tmp_path / "a.csv").write_text("lon,lat\n" + rows)
    command = [sys.executable, "-c", SCRIPTS[face] + "\nimport sys; print(*sys.modules)"]
    for _ in range(2):  # The first run may have to compile.
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        (tmp_path / "b.csv").unlink(missing_ok=True)
    loaded = set(done.stdout.split())
    assert "numba" in loaded and not HEAVY & loaded
