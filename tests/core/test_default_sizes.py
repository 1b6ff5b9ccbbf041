"""HDBSCAN with no sizes given."""

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

from geocluster import HDBSCAN, GeoclusterWarning

from .. import oracles, shapes

ORIGIN = shapes.ORIGINS[0]


def labels_of(points, **options):
    return HDBSCAN(**options).fit_predict(points)


def scatter(n, seed):
    return shapes.offset(ORIGIN, np.random.default_rng(seed).uniform(0, 10_000, (n, 2)))


@pytest.mark.may_warn
@pytest.mark.parametrize(("n", "runs"), [(500, 100), (2000, 30), (20_000, 10)])
def test_an_even_scatter_has_no_clusters(n, runs):
    assert np.mean([labels_of(scatter(n, seed)).max() < 1 for seed in range(runs)]) >= 0.9
    assert labels_of(scatter(n, 0), min_cluster_size=5).max() > 0


def test_finding_nothing_says_why():
    with pytest.warns(GeoclusterWarning, match="No split is stronger than chance") as caught:
        assert set(labels_of(shapes.town(ORIGIN, 3000, 500))) == {-1}
    assert len(caught) == 1
    assert (labels_of(shapes.town(ORIGIN, 3000, 500), allow_single_cluster=True) == 0).mean() > 0.9
    rows = shapes.frame(np.r_[scatter(2000, 0), shapes.city(2000)], part=shapes.truth((2000, 2000)))
    with pytest.warns(GeoclusterWarning, match="In 1 of 2 groups, no split"):
        assert rows.cluster.hdbscan(by="part").groupby("part").cluster_id.max()[0] == -1


@pytest.mark.parametrize("seed", range(5))
def test_a_smooth_town_beside_a_village_stays_whole(seed):
    points = np.r_[
        shapes.town(ORIGIN, 3000, 1000, seed), shapes.town(ORIGIN, 100, 150, 9, (40_000, 0))
    ]
    assert labels_of(points).tolist() == shapes.truth((3000, 100)).tolist()


@pytest.mark.parametrize("spread_m", [200, 300_000])
def test_far_rows_do_not_collapse_a_city(spread_m):
    city = shapes.city(6000)
    points = np.r_[city, shapes.town(ORIGIN, 60, spread_m, at=(900_000, 0))]
    found = labels_of(points)[:6000]
    assert adjusted_rand_score(labels_of(city), found) > 0.95 and (found == 0).mean() < 0.3


def test_a_cluster_that_holds_nearly_everything_is_opened():
    haze = shapes.offset(ORIGIN, np.random.default_rng(0).uniform(-9000, 9000, (30_000, 2)))
    points = np.r_[shapes.city(6000), haze, shapes.town(ORIGIN, 120, 200, at=(900_000, 0))]
    model = HDBSCAN().fit(points)
    textbook = labels_of(points, min_cluster_size=model.min_cluster_size_, min_samples=10)
    assert (textbook == 0).mean() > 0.9 and (model.labels_ == 0).mean() < 0.2


@pytest.mark.may_warn
@given(shapes.awkward_points(most=600))
def test_repeating_every_row_changes_nothing(points):
    once, thrice = HDBSCAN().fit(points), HDBSCAN().fit(np.tile(points, (3, 1)))
    assert np.array_equal(thrice.labels_[: len(points)], once.labels_)
    np.testing.assert_allclose(thrice.probabilities_[: len(points)], once.probabilities_)
    assert np.array_equal(once.predict(points), once.labels_)


def test_the_reported_sizes_are_whole_rows_that_can_be_given_again():
    points = shapes.city(1000)
    points = np.r_[points, points[:333]]  # 20 // 2 and 10 places, of 1.333 rows each.
    model = HDBSCAN().fit(points)
    assert (model.min_cluster_size_, model.min_samples_) == (14, 14)
    assert HDBSCAN(model.min_cluster_size_, model.min_samples_).fit(points).n_clusters_ > 1


def test_a_whole_weight_equals_repeated_rows():
    points, weights = shapes.city(900), np.random.default_rng(0).integers(1, 5, 900)
    repeated = HDBSCAN().fit(np.repeat(points, weights, axis=0))
    weighted = HDBSCAN().fit(points, sample_weight=weights)
    assert np.array_equal(repeated.labels_[weights.cumsum() - 1], weighted.labels_)
    assert weighted.min_samples_ == pytest.approx(10 * weights.mean())


def test_a_cluster_takes_the_noise_that_its_nearest_members_core_reaches():
    points = shapes.city(1500)
    bare = labels_of(points, max_cluster_size=1500)  # With a maximum there is no fringe.
    distances, members = oracles.haversine(points), np.flatnonzero(bare >= 0)
    cores = oracles.core_distances(distances, np.ones(1500), 10)
    nearest = members[distances[:, members].argmin(axis=1)]
    reached = distances[np.arange(1500), nearest] <= cores[nearest] + 1e-6
    assert (reached & (bare < 0)).sum() > 20
    assert oracles.partition(labels_of(points)) == oracles.partition(
        np.where(reached, bare[nearest], -1)
    )


def test_with_one_size_given_the_other_counts_rows():
    points = np.repeat(shapes.city(1000), 2, axis=0)
    model = HDBSCAN(min_samples=7).fit(points)
    assert (model.min_cluster_size_, model.min_samples_) == (40, 7)
    assert np.array_equal(model.labels_, labels_of(points, min_cluster_size=40, min_samples=7))
