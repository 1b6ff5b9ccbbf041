"""Random worlds: each group's cases dealt out again, to places in proportion to population."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..globe.balltree import BallTree
from ..runtime.arrays import Floats, Ints
from ..runtime.jit import inlined, kernel, local_array, prefetch
from ..runtime.threads import in_parallel
from .likelihood import Question

Seeds: TypeAlias = NDArray[Any]
"""A 64-bit number for each world."""

Counts: TypeAlias = NDArray[Any]
"""In the narrowest signed integer that holds them, since a million places have a billion."""

_WORLDS_PER_CHUNK = 32
_MARKS_PER_PLACE = 2
_HAND = 64
"""So many cases are drawn before any is placed, so that their waits for memory overlap."""

_MANY_CASES = 16
"""Beyond this many for each place, a binomial draw for each place beats dealing them singly."""


class Census(NamedTuple):
    """Each group's population in one line, place after place."""

    bounds: Ints
    populations: Floats
    ends: Floats
    """Where each place's stretch of the line ends."""
    marks: Ints
    """The places at even steps along the line, from which any point's place is soon found."""

    @classmethod
    def of(cls, tree: BallTree) -> "Census":
        marks = np.empty(_MARKS_PER_PLACE * tree.size, np.int64)
        census = cls(tree.bounds, tree.weights, np.empty(tree.size), marks)
        _line_up(census)
        return census


def count_type(populations: Floats, groups: Ints, question: Question) -> np.dtype:
    """The type for the cases among these populations, each in its group.

    By Bernstein's inequality, a count overflows it with a chance under `exp(-60)`.
    """
    expected = (populations / question.population[groups] * question.cases[groups]).max()
    most = min(expected + 20 + np.sqrt(400 + 120 * expected), question.cases.max())
    if question.bernoulli:
        most = min(most, populations.max())
    return np.min_scalar_type(-int(most) - 1)


def fill_worlds(census: Census, question: Question, seeds: Seeds, table: Counts) -> None:
    """Write a column of counts for each seed, times the question's sign: more is then stronger."""
    n_places = table.shape[0]
    are_many = not question.bernoulli and question.cases.sum() > _MANY_CASES * n_places
    deal = _deal_by_place if are_many else _deal_singly

    def fill(start: int, stop: int) -> None:
        worlds = np.zeros((stop - start, n_places), table.dtype)
        deal(census, question, seeds[start:stop], worlds)
        worlds *= int(question.sign)
        table[:, start:stop] = worlds.T

    in_parallel(fill, seeds.size, chunk=_WORLDS_PER_CHUNK)
    table[:, seeds.size :] = table[:, :1].copy()  # A repeat changes no maximum.


def _deal_by_place(census: Census, question: Question, seeds: Seeds, worlds: Counts) -> None:
    rng = np.random.default_rng(seeds)
    for group in np.flatnonzero(question.cases):
        own = slice(*census.bounds[group : group + 2])
        shares = census.populations[own] / census.populations[own].sum()
        n_worlds = max(1, (1 << 20) // shares.size)
        for first in range(0, seeds.size, n_worlds):
            some = worlds[first : first + n_worlds, own]
            some[:] = rng.multinomial(int(question.cases[group]), shares, len(some))


@kernel
def _deal_singly(census: Census, question: Question, seeds: Seeds, worlds: Counts) -> None:
    """Give each case to a random member of the population. In Bernoulli's model none gets two."""
    positions, places = local_array(_HAND, np.float64), local_array(_HAND, np.int64)
    for world in range(seeds.size):
        state = seeds[world]
        for group in range(question.cases.size):
            start, stop = census.bounds[group], census.bounds[group + 1]
            n_left, everybody = int(question.cases[group]), int(question.population[group])
            # Dealing the rarer kind keeps most draws from hitting a member who is taken.
            deals_others = question.bernoulli and 2 * n_left > everybody
            if deals_others:
                n_left = everybody - n_left
            while n_left > 0:
                n_drawn = min(n_left, _HAND)
                for i in range(n_drawn):
                    state, fraction = _next_fraction(state)
                    positions[i], places[i] = _mark_before(census, start, stop, fraction)
                    prefetch(census.ends, places[i])
                    prefetch(worlds, world * worlds.shape[1] + places[i])
                for i in range(n_drawn):
                    place, member = _member_at(census, start, positions[i], places[i])
                    # A place's members are alike, so those who are taken may as well be its first.
                    is_free = (member >= worlds[world, place]) | (not question.bernoulli)
                    worlds[world, place] += is_free
                    n_left -= is_free
            if deals_others:
                for i in range(start, stop):
                    worlds[world, i] = census.populations[i] - worlds[world, i]


@inlined
def _mark_before(census: Census, start: int, stop: int, fraction: float) -> tuple[float, int]:
    """The position at this fraction of a group's line, and a place that is not past it."""
    mark = _MARKS_PER_PLACE * start + int(fraction * (_MARKS_PER_PLACE * (stop - start)))
    return fraction * census.ends[stop - 1], census.marks[np.uint64(mark)]


@inlined
def _member_at(census: Census, start: int, position: float, place: int) -> tuple[int, float]:
    """The place at a position, from this one on, and how far into its own stretch that is."""
    place += census.ends[place] <= position  # The usual step, with no branch to guess.
    while census.ends[place] <= position:
        place += 1
    return place, position - (census.ends[place - 1] if place > start else 0.0)


@inlined
def _next_fraction(state: np.uint64) -> tuple[np.uint64, float]:
    """SplitMix64 (Steele, Lea and Flood 2014). With 52 bits, no product rounds up to the whole."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state, int(np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(12))) * 2.0**-52


@kernel
def _line_up(census: Census) -> None:
    for group in range(census.bounds.size - 1):
        start, stop, total = census.bounds[group], census.bounds[group + 1], 0.0
        for place in range(start, stop):
            total += census.populations[place]
            census.ends[place] = total
        n_marks, place = _MARKS_PER_PLACE * (stop - start), start
        for mark in range(n_marks):
            while census.ends[place] <= mark / n_marks * total:
                place += 1
            census.marks[_MARKS_PER_PLACE * start + mark] = place
