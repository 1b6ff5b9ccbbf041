"""Hot spots in words, for a reader who has never met a scan statistic."""

import numpy as np
import pandas as pd

from ...analysis.clusters import Clusters
from ...wording import amount


def explain_evidence(clusters: Clusters) -> str:
    """What was counted, and what the list's headings mean. Empty for any other kind of result."""
    if "p_value" not in clusters.run.names:
        return ""
    cases, population = map(clusters.run.parameters.get, ("cases", "weight"))
    are_named = {cases, population} <= {*clusters.labelled.frame.columns, None}
    counted = f"“{cases}” for each unit of “{population}”" if population else f"“{cases}” rows"
    subject = [f"Circles are compared by their rate of {counted}."] if cases and are_named else []
    meanings = [
        "Relative risk is the rate inside over the rate outside.",
        "The p‑value is how often chance alone gives a circle as striking.",
    ]
    return " ".join(subject + (meanings if len(clusters) else []))


def notes_on_spots(summary: pd.DataFrame) -> list[str] | None:
    """The line under each circle's name. Counts need the record, and the risk is a column."""
    if "p_value" not in summary:
        return None
    figures = summary.reindex(columns=["cases", "expected", "relative_risk"]).to_numpy(float)
    return [
        f"{amount(cases)} where {amount(expected)} expected"
        if np.isfinite(expected)
        else f"relative risk {write_risk(risk)}"
        for cases, expected, risk in figures
    ]


def write_risk(risk: float) -> str:
    return f"×{amount(risk)}" if np.isfinite(risk) else "×∞"
