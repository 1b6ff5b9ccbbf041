"""Covering problems on sparse lists: dominance, greedy choice and local search."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Bools, Floats, Ints
from ..runtime.jit import helper, inlined, kernel, viewing
from ..runtime.threads import in_parallel


class Lists(NamedTuple):
    """Sorted lists: number `i` is `items[starts[i]:starts[i + 1]]`."""

    starts: Ints
    items: Ints


class Plan(NamedTuple):
    """A choice of sites, with the books that price each change to it."""

    rows_of: Lists
    sites_of: Lists
    worth: Floats
    """Of each row."""
    scores: Floats
    """The worth that a closed site would gain, or that an open one alone covers."""
    is_open: Bools
    n_covering: Ints
    covering_sum: Ints
    """The sum of the sites that cover each row, which names the site when there is one."""

    @classmethod
    def empty(cls, rows_of: Lists, sites_of: Lists, worth: Floats) -> "Plan":
        running = np.append(0, worth[rows_of.items].cumsum())
        scores = np.diff(running[rows_of.starts])
        books = np.zeros((2, worth.size), np.int64)
        return cls(rows_of, sites_of, worth.copy(), scores, np.zeros(scores.size, np.bool_), *books)


def dominated(lists: Lists, holders: Lists, *, keep_larger: bool) -> Bools:
    """The lists that another makes needless: those within it, or those that contain it.

    `holders` is the transpose. Of equal lists the first is kept.
    """
    needless = np.zeros(lists.starts.size - 1, np.bool_)
    in_parallel(_mark_dominated, needless.size, lists, holders, keep_larger, needless, chunk=256)
    return needless


@viewing
def _items(lists: Lists, i: int) -> Ints:
    return lists.items[lists.starts[i] : lists.starts[i + 1]]


@inlined
def _holds(items: Ints, item: int) -> bool:
    low, size = 0, items.size
    while size > 1:
        half = size >> 1
        low, size = low + half * (items[low + half] <= item), size - half
    return items[low] == item


@kernel
def _mark_dominated(
    lists: Lists, holders: Lists, keep_larger: bool, needless: Bools, start: int, stop: int
) -> None:
    for a in range(start, stop):
        own = _items(lists, a)
        if own.size == 0:
            needless[a] = keep_larger
            continue
        witness = own[own.size - 1]  # What one list lacked, the next most likely lacks too.
        for b in _items(holders, own[0]):
            other = _items(lists, b)
            if b == a or other.size < own.size or not _holds(other, witness):
                continue
            position = 0
            for item in other:
                if position == own.size or item > own[position]:
                    break
                position += item == own[position]
            if position < own.size:
                witness = own[position]
            elif other.size == own.size:
                needless[max(a, b)] = True
            elif keep_larger:
                needless[a] = True
                break
            else:
                needless[b] = True


@helper
def _toggle(plan: Plan, site: int) -> int:
    """Open or close a site. Returns the work done, as a count of list items."""
    plan.is_open[site] = not plan.is_open[site]
    sign, work = 1 if plan.is_open[site] else -1, 0
    for row in _items(plan.rows_of, site):
        others = plan.n_covering[row] - (sign < 0)
        if others == 0:
            for rival in _items(plan.sites_of, row):
                plan.scores[rival] -= sign * plan.worth[row] * (rival != site)
                work += 1
        elif others == 1:
            plan.scores[plan.covering_sum[row] - site * (sign < 0)] -= sign * plan.worth[row]
        plan.n_covering[row] += sign
        plan.covering_sum[row] += sign * site
        work += 1
    return work


@helper
def _gains_a_row(plan: Plan, site: int) -> bool:
    for row in _items(plan.rows_of, site):  # noqa: SIM110 (Numba has no generators)
        if plan.n_covering[row] == 0:
            return True
    return False


@kernel
def open_greedily(plan: Plan, most: int) -> None:
    """Open the most gainful sites until nothing is left to gain, or `most` are open.

    Once there are many, a pass takes all within 3% of the best gain, so that passes are few.
    """
    n_open = 0
    while n_open < most:
        best = -np.inf
        for site in range(plan.scores.size):
            if not plan.is_open[site] and plan.scores[site] > best and _gains_a_row(plan, site):
                best = plan.scores[site]
        if best == -np.inf:
            return
        enough = best - abs(best) * (0.03 if n_open > 50 else 0.0)
        for site in range(plan.scores.size):
            worthwhile = not plan.is_open[site] and plan.scores[site] >= enough
            if worthwhile and n_open < most and _gains_a_row(plan, site):
                _toggle(plan, site)
                n_open += 1


@kernel
def relocate(plan: Plan, sites: Ints, least_gain: float) -> int:
    """Move each of these open sites to wherever it covers the most. Counts the moves."""
    moves = 0
    for site in sites:
        _toggle(plan, site)
        best, best_gain = site, plan.scores[site] + least_gain
        for other in range(plan.scores.size):
            if plan.scores[other] > best_gain and not plan.is_open[other]:
                best, best_gain = other, plan.scores[other]
        _toggle(plan, best)
        moves += best != site
    return moves


class Walk(NamedTuple):
    """The state of `shrink_cover` between calls."""

    sites: Ints
    """The open sites come first."""
    uncovered: Ints
    is_listed: Bools
    last_moved: Ints
    counters: Ints
    """Open sites, listed rows and steps."""
    best: Bools

    @classmethod
    def starting_from(cls, plan: Plan) -> "Walk":
        n_rows, n_sites = plan.worth.size, plan.scores.size
        sites = np.argsort(~plan.is_open, kind="stable")
        counters = np.array([plan.is_open.sum(), 0, 0])
        listed = np.empty(n_rows, np.int64), np.zeros(n_rows, np.bool_)
        return cls(sites, *listed, np.zeros(n_sites, np.int64), counters, plan.is_open.copy())


@kernel
def shrink_cover(plan: Plan, walk: Walk, budget: int) -> None:
    """Search for a full cover with fewer sites, by weighting rows (Gao et al. 2015).

    Each step swaps the least useful site for the best one that covers some uncovered row. Rows
    that stay uncovered grow in worth until they are served.
    """
    n_open, n_listed, step = walk.counters[0], walk.counters[1], walk.counters[2]
    while budget > 0 and n_open > 0:
        step += 1
        covered = n_listed == 0
        for site in range(walk.best.size if covered else 0):
            walk.best[site] = plan.is_open[site]
        slot, random = -1, step * 6364136223846793005 >> 33 & 0x3FFFFFFF
        for look in range(min(n_open, 256)):
            rival = (random + look) % n_open
            site = walk.sites[rival]
            may_close = covered or walk.last_moved[site] != step - 1
            if slot < 0 or (may_close and _is_better(plan, walk, site, walk.sites[slot], -1)):
                slot = rival
        closed, n_open = walk.sites[slot], n_open - 1
        walk.sites[slot], walk.last_moved[closed] = walk.sites[n_open], step
        budget -= _toggle(plan, closed) + min(n_open, 256) + walk.best.size * covered // 8
        for row in _items(plan.rows_of, closed):
            if plan.n_covering[row] == 0 and not walk.is_listed[row]:
                walk.uncovered[n_listed], walk.is_listed[row], n_listed = row, True, n_listed + 1
        if not covered:
            opened = closed
            for site in _items(plan.sites_of, walk.uncovered[random % n_listed]):
                if opened == closed or (site != closed and _is_better(plan, walk, site, opened, 1)):
                    opened = site
            walk.sites[n_open], walk.last_moved[opened], n_open = opened, step, n_open + 1
            budget -= _toggle(plan, opened)
        n_before, n_listed = n_listed, 0
        for row in walk.uncovered[:n_before]:
            walk.is_listed[row] = plan.n_covering[row] == 0
            if walk.is_listed[row]:
                walk.uncovered[n_listed], n_listed = row, n_listed + 1
                plan.worth[row] += 1
                for site in _items(plan.sites_of, row):
                    plan.scores[site] += 1
                    budget -= 1
    walk.counters[0], walk.counters[1], walk.counters[2] = n_open, n_listed, step


@inlined
def _is_better(plan: Plan, walk: Walk, a: int, b: int, sign: int) -> bool:
    """By score, in the direction of `sign`, and then by having been left alone for longer."""
    lead = sign * (plan.scores[a] - plan.scores[b])
    return lead > 0 or (lead == 0 and walk.last_moved[a] < walk.last_moved[b])


@kernel
def count_apart(neighbours: Lists, blocked: Bools) -> int:
    """The size of a greedy set of items of which no two are neighbours."""
    count = 0
    for item in range(blocked.size):
        if not blocked[item]:
            count += 1
            for other in _items(neighbours, item):
                blocked[other] = True
    return count
