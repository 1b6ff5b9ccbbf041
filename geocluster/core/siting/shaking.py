"""Escaping a local optimum under limited loads: move one site far, settle, and keep any gain."""

import numpy as np

from ..runtime.threads import stage
from .branching import Tree
from .deadline import Deadline
from .market import FREE
from .planners import LoadPlanner
from .relaxation import gains_at

_TOLERATED = 1.002
"""A plan this much worse than the best is still a place to go on from."""


def shake(tree: Tree, planner: LoadPlanner, patience: float, deadline: Deadline) -> None:
    """Offer the tree better plans, until `patience` work has gone by without a real gain."""
    market, rng, plan = planner.market, np.random.default_rng(0), tree.best
    terms, status, give_up_at, gains = (
        market.terms,
        market.undecided(),
        planner.work + patience,
        None,
    )
    while True:
        if tree.is_done or planner.work > give_up_at or deadline.has_passed():
            return
        stage("Choosing sites")
        if gains is None:
            bids = planner.pack(plan.sites, deadline).bids
            gains, n_failed = gains_at(market, planner.loading, bids) + terms.opening, 0
            planner.work += 10 * market.offers.items.size
        closed = np.setdiff1d(np.flatnonzero(tree.status == FREE), plan.sites)
        movable = plan.sites[status[plan.sites] == FREE]
        if not (closed.size and movable.size) or n_failed > 20 * plan.sites.size:
            return
        # Sites that would gain much at today's prices are likely to open, and poor ones to close.
        entering = closed[
            (gains[closed] * rng.random(closed.size) ** 0.5 - terms.opening[closed]).argmax()
        ]
        near = plan.labels[market.offers.take(np.array([entering])).items]
        if rng.random() < 0.5 and (near := near[np.isin(near, movable)]).size:
            leaving = rng.choice(near)
        else:
            leaving = movable[
                (
                    gains[movable] * (0.5 + rng.random(movable.size)) - terms.opening[movable]
                ).argmin()
            ]
        sites, step = np.union1d(plan.sites, entering), rng.integers(-1, 3)
        if step < 0 and plan.sites.size > max(terms.least, 1):
            sites = plan.sites
        if step < 2 or sites.size > terms.most:
            sites = sites[sites != leaving]
        before, n_failed = tree.best.cost, n_failed + 1
        trial = planner.improve(sites, status, before * _TOLERATED, deadline)
        tree.offer(trial)
        if trial.cost < before * _TOLERATED and trial.cost != plan.cost:
            plan, gains = trial, None
        if tree.best.cost < before * (1 - 2e-4):
            give_up_at = planner.work + patience
