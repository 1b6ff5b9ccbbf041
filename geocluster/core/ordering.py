"""The canonical order of points, along a Morton curve, and the sort that produces it."""

import numpy as np

from .arrays import Bools, Floats, Ints, Points
from .jit import helper, inlined, kernel
from .sphere import point_at
from .threads import in_parallel

_CELLS_PER_AXIS = 1 << 30
_FACE_WIDTH = 1.4143  # Just over the square root of 2.
_KEY_BITS = 63
_NO_TIE_BREAKS = np.empty((0, 0))


def morton_keys(points: Points) -> Ints:
    """Number the 8 mm cells of a cube's six faces so that near keys are near places."""
    keys = np.empty(points.shape[1], np.int64)
    in_parallel(_fill_keys, keys.size, points, keys)
    return keys


def sort_order(
    keys: Ints, groups: Ints | None = None, tie_breaks: Floats = _NO_TIE_BREAKS
) -> tuple[Ints, Ints]:
    """Order by group, then by non-negative key, then by each row of `tie_breaks`.

    Returns the order and the keys in that order. NumPy sorts plain integers several times
    faster than it finds their order, so each index rides in the low bits of a shortened key,
    and the few keys that shortening made equal are settled afterwards.
    """
    index_bits = keys.size.bit_length()
    group_bits = 0 if groups is None else int(groups.max(initial=0)).bit_length()
    packed = np.empty_like(keys)
    in_parallel(_pack, keys.size, keys, group_bits, index_bits, packed)
    if groups is not None and group_bits:
        packed |= groups << (_KEY_BITS - group_bits)
    packed.sort()
    order, ordered_keys = np.empty_like(keys), np.empty_like(keys)
    in_parallel(_unpack, keys.size, packed, index_bits, keys, tie_breaks, order, ordered_keys)
    return order, ordered_keys


def one_per_cell(points: Points, width: float) -> Bools:
    """Mark the first point in each cube of a grid."""
    cells = np.floor(points / width).astype(np.int64)
    order = np.lexsort(cells)
    marked = np.zeros(order.size, np.bool_)
    marked[order[np.append(True, np.diff(cells[:, order]).any(axis=0))]] = True
    return marked


@inlined
def _spread_bits(coordinate: float) -> int:
    """The coordinate's cell number, with a zero between each two bits."""
    bits = int((coordinate / _FACE_WIDTH + 0.5) * _CELLS_PER_AXIS)
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@kernel
def _fill_keys(points: Points, keys: Ints, start: int, stop: int) -> None:
    for i in range(start, stop):
        x, y, z = point_at(points, i)
        if abs(x) >= abs(y) and abs(x) >= abs(z):
            face, u, v = 0 + (x < 0), y, z
        elif abs(y) >= abs(z):
            face, u, v = 2 + (y < 0), x, z
        else:
            face, u, v = 4 + (z < 0), x, y
        keys[np.uint64(i)] = face << 60 | _spread_bits(u) << 1 | _spread_bits(v)


@kernel
def _pack(keys: Ints, group_bits: int, index_bits: int, out: Ints, start: int, stop: int) -> None:
    for i in range(start, stop):
        out[i] = keys[i] >> (group_bits + index_bits) << index_bits | i


@kernel
def _unpack(
    packed: Ints,
    index_bits: int,
    keys: Ints,
    tie_breaks: Floats,
    order: Ints,
    ordered_keys: Ints,
    start: int,
    stop: int,
) -> None:
    # A run of equal short keys belongs to the chunk in which it starts.
    while 0 < start < stop and (packed[start] ^ packed[start - 1]) >> index_bits == 0:
        start += 1
    while start < stop < packed.size and (packed[stop] ^ packed[stop - 1]) >> index_bits == 0:
        stop += 1
    for i in range(start, stop):
        order[i] = packed[i] & ((1 << index_bits) - 1)
        ordered_keys[i] = keys[order[i]]
    run_start = start
    for i in range(start + 1, stop + 1):
        if i == stop or (packed[i] ^ packed[run_start]) >> index_bits:
            if i - run_start > 1:
                _shell_sort(ordered_keys, order, tie_breaks, run_start, i)
            run_start = i


@helper
def _shell_sort(keys: Ints, order: Ints, tie_breaks: Floats, start: int, stop: int) -> None:
    gap = stop - start
    while gap > 1:
        gap = gap * 4 // 11 if gap > 16 else 1
        for i in range(start + gap, stop):
            key, row, slot = keys[i], order[i], i
            while slot - gap >= start and key <= keys[slot - gap]:
                if key == keys[slot - gap] and not _precedes(tie_breaks, row, order[slot - gap]):
                    break
                keys[slot], order[slot] = keys[slot - gap], order[slot - gap]
                slot -= gap
            keys[slot], order[slot] = key, row


@inlined
def _precedes(tie_breaks: Floats, a: int, b: int) -> bool:
    for rank in range(tie_breaks.shape[0]):
        if tie_breaks[rank, a] != tie_breaks[rank, b]:
            return tie_breaks[rank, a] < tie_breaks[rank, b]
    return False
