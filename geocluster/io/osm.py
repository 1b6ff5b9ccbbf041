"""The ways of an OpenStreetMap extract, as arrays.

libosmium parses the file. Handing its objects to Python one by one takes ten times as long as
that, so it writes those that we want as a table (OPL, a line for each), which Arrow loads.
"""

import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import osmium
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from osmium.filter import KeyFilter

from ..core.runtime.arrays import Floats, Ints
from ..core.runtime.threads import report
from ..errors import GeoclusterError

Tags: TypeAlias = dict[str, str]

MAX_EXTRACT_BYTES = 2_000_000_000
MAX_VERTICES = 50_000_000
"""Of all the streets together, from any source. A junction comes with about five."""

_FORMATS = {".pbf": "pbf", ".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}
_BLOCK_BYTES = 1 << 24


class Tagged(NamedTuple):
    """Object `i` has the tags `kinds[codes[i]]`. Far fewer sets of tags occur than objects."""

    codes: Ints
    kinds: list[Tags]


class Extract(NamedTuple):
    """Way `i` has the next `sizes[i]` vertices. One that the extract lacks has NaN degrees."""

    sizes: Ints
    ids: Ints
    lon: Floats
    lat: Floats
    ways: Tagged
    node_ids: Ints
    nodes: Tagged
    """Of the barriers, traffic lights, crossings and the like."""


def is_extract(path: Path) -> bool:
    return path.name.lower().endswith(tuple(_FORMATS))


def check_size(n_vertices: int, name: str) -> None:
    if n_vertices > MAX_VERTICES:
        raise GeoclusterError(
            f"A network holds at most {MAX_VERTICES:,} vertices, but {name} has more. "
            "Cut out your region, or keep the larger roads only."
        )


def read_extract(path: Path, keys: Collection[str], wanted: Callable[[Tags], bool]) -> Extract:
    """The ways whose tags are `wanted`, and the nodes that may stop traffic, with these keys."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    if (size := path.stat().st_size) > MAX_EXTRACT_BYTES:
        raise GeoclusterError(
            f"{path.name} holds {size / 1e9:.1f} GB, and the largest extract that is read is "
            f"{MAX_EXTRACT_BYTES / 1e9:g} GB. Cut out your region, as with `osmium extract`."
        )
    with tempfile.TemporaryDirectory() as folder:
        node_table, way_table = Path(folder, "nodes"), Path(folder, "ways")
        _tabulate(path, node_table, way_table)
        ways = []
        for block in _blocks(way_table, 3):
            ways.append(_way_columns(block, keys, wanted))
            check_size(sum(own[1].size for own in ways), path.name)
        nodes = [
            (_numbers(block[0]), _kept_tags(block[1], keys)) for block in _blocks(node_table, 4)
        ]
    sizes, ids, lon, lat = map(np.concatenate, list(zip(*ways, strict=True))[:4])
    if (is_new := ids < 0).any():
        lon[is_new], lat[is_new] = _new_nodes(path, ids[is_new])
    node_ids = np.concatenate([block[0] for block in nodes])
    way_tags, node_tags = (_tagged([block[-1] for block in blocks]) for blocks in (ways, nodes))
    del ways
    pa.default_memory_pool().release_unused()
    return Extract(sizes, ids, lon, lat, way_tags, node_ids, node_tags)


def _source(path: Path) -> osmium.io.File:
    """An absolute path, which libosmium cannot take for an address or for standard input."""
    kind = next(kind for ending, kind in _FORMATS.items() if path.name.lower().endswith(ending))
    return osmium.io.File(str(path.absolute()), kind)


class _Pulse:
    """Gets a few of the objects, so that Python can show progress and notice Ctrl-C."""

    def node(self, _: object) -> None:
        report(0)

    way = node


def _tabulate(path: Path, node_table: Path, way_table: Path) -> None:
    """Nodes and ways take a pass each, since Overpass writes the ways first."""
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    passes = (
        (osmium.osm.NODE, node_table, [KeyFilter("barrier", "highway")], KeyFilter("barrier")),
        (
            osmium.osm.WAY,
            way_table,
            [KeyFilter("highway", "route", "man_made")],
            KeyFilter("bridge", "tunnel", "junction"),
        ),
    )
    try:
        for entities, table, filters, rare in passes:
            output = osmium.io.File(str(table), "opl,locations_on_ways=true,add_metadata=false")
            with (
                osmium.io.Reader(_source(path), entities) as reader,
                osmium.SimpleWriter(output) as writer,
            ):
                osmium.apply(reader, locations, *filters, writer, rare, _Pulse())
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise GeoclusterError(
            f"{path.name} is empty, cut short or not an OpenStreetMap file ({error}). "
            "Download or export it again."
        ) from None


def _new_nodes(path: Path, ids: Ints) -> Floats:
    """The degrees of nodes drawn in an editor, whose negative ids libosmium does not index."""
    nodes = osmium.FileProcessor(_source(path), osmium.osm.NODE)
    drawn: Any = (node for node in nodes if node.id < 0)
    degrees = {node.id: (node.lon, node.lat) for node in drawn if node.location.valid()}
    return np.array([degrees.get(number, (np.nan, np.nan)) for number in ids.tolist()]).T


def _blocks(table: Path, n_columns: int) -> Iterator[list[pa.Array]]:
    """The table's columns as text, a block of lines at a time; and at least one block."""
    yield [pa.array([], pa.string())] * n_columns
    if table.stat().st_size:
        names = list("abcd"[:n_columns])
        with pyarrow.csv.open_csv(
            table,
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string())
            ),
        ) as blocks:
            for number, block in enumerate(blocks):
                report(min(number * _BLOCK_BYTES / table.stat().st_size, 1))
                yield block.columns


def _way_columns(
    block: list[pa.Array], keys: Collection[str], wanted: Callable[[Tags], bool]
) -> tuple[Ints, Ints, Floats, Floats, pa.Array]:
    """The wanted ways' sizes; their vertices' ids and degrees, from `n1x7.4y43.7`; their tags."""
    tags = _kept_tags(block[1], keys)
    codes, kinds = _tagged([tags])
    is_wanted = np.array([wanted(kind) for kind in kinds], bool)[codes]
    is_wanted &= pc.binary_length(block[2]).to_numpy() > 1
    vertices = pc.split_pattern(_after_letter(block[2].filter(is_wanted)), ",")
    id_and_degrees = pc.split_pattern(vertices.flatten(), "x").flatten()
    degrees = pc.split_pattern(id_and_degrees[1::2], "y").flatten()
    degrees = pc.if_else(pc.equal(degrees, ""), "nan", degrees).cast(pa.float64()).to_numpy()
    sizes, ids = vertices.value_lengths().to_numpy(), _numbers(id_and_degrees[::2])
    return sizes, ids, degrees[::2], degrees[1::2], tags.filter(is_wanted)


def _after_letter(text: pa.Array) -> pa.Array:
    """Each field starts with a letter that says what it is."""
    return pc.binary_replace_slice(text, 0, 1, "")


def _numbers(text: pa.Array) -> Ints:
    return _after_letter(text).cast(pa.int64()).to_numpy()


def _kept_tags(text: pa.Array, keys: Collection[str]) -> pa.Array:
    """Each object's `key=value,key=value`, with only these keys."""
    lists = pc.split_pattern(_after_letter(text), ",")
    pairs = lists.flatten().dictionary_encode()
    own_keys = pc.list_element(pc.split_pattern(pairs.dictionary, "="), 0)
    is_known = pc.is_in(own_keys, pa.array(list(keys))).to_numpy(zero_copy_only=False)
    is_kept = is_known[pairs.indices.to_numpy()]
    offsets = np.append(0, is_kept.cumsum())[lists.offsets.to_numpy()]
    return pc.binary_join(pa.ListArray.from_arrays(offsets, lists.flatten().filter(is_kept)), ",")


def _tagged(blocks: list[pa.Array]) -> Tagged:
    encoded = pa.concat_arrays(blocks).dictionary_encode()
    kinds = []
    for text in encoded.dictionary.to_pylist():
        pairs = (pair.partition("=") for pair in text.split(",") if pair)
        kinds.append({key: _unescaped(value) for key, _, value in pairs})
    return Tagged(encoded.indices.to_numpy().astype(np.int64), kinds)


def _unescaped(value: str) -> str:
    return re.sub("%(.+?)%", lambda code: chr(int(code[1], 16)), value) if "%" in value else value
