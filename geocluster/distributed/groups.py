"""`by=` across workers: each takes whole groups, and runs the estimator itself."""

import copy
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..estimators.base import Clusterer
from ..estimators.rows import Rows, SmallGroups
from ..frame.results import Columns
from ..frame.values import Grouping, key_columns
from .blocks import Ledger, Tally, made_distinct, tally_clusters
from .tasks import Lazy, computed, each


class Fitted(NamedTuple):
    ledger: Ledger
    columns: Columns
    tally: Tally
    small: SmallGroups
    notes: list[str]


def learn_grouping(partitions: list[Lazy], model: Clusterer) -> Grouping:
    keys = pd.concat(computed(each(_distinct_keys, partitions, shared=(model.by,))))
    return Grouping.learn([column for _, column in keys.items()])[0]


def _distinct_keys(frame: pd.DataFrame, by: object) -> pd.DataFrame:
    keys = [key.reset_index(drop=True) for key in key_columns(frame, by)]
    return pd.concat(keys, axis=1, ignore_index=True).drop_duplicates()


def fit_groups(table: pd.DataFrame, number: int, model: Clusterer) -> Fitted:
    model, notes = copy.copy(model), list[str]()
    model.set_params(
        lon="lon", lat="lat", by="group", weight="weight" if "weight" in table else None
    )
    rows = Rows.read(table, model)
    columns = model._presented(model._fit_quietly(table, rows, notes))
    tally = tally_clusters(model._tree, model._location_ids)
    groups = np.unique(table["group"][rows.shaping])[tally.groups]
    columns["id"] = made_distinct(columns["id"], number)
    ledger = Ledger(table["key"].to_numpy(copy=True), np.arange(len(table), dtype=np.int32))
    tally = tally._replace(ids=made_distinct(tally.ids, number), groups=groups)
    return Fitted(ledger, columns, tally, rows.small, notes)


def notes_of(fitted: list[Lazy], n_groups: int) -> list[str]:
    smalls, notes = zip(*computed([own[3:] for own in fitted]), strict=True)
    counts, n_rows, outcomes = zip(*smalls, strict=True)
    small = SmallGroups(sum(counts), sum(n_rows), outcomes[0])
    return [note for own in notes for note in own][:3] + small.notes(n_groups)
