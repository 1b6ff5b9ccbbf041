"""Columns as the reader sees them. All wording is done here, so the page only looks text up."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.runtime.arrays import Ints
from .packing import Content


class Field(NamedTuple):
    """Each distinct text once, and a code for each row: -1 where it has no value."""

    heading: str
    texts: list[str]
    codes: Ints

    @classmethod
    def of_values(cls, heading: Any, column: pd.Series) -> "Field":
        """The user's own values, in full."""
        if column.dtype.kind == "f":
            codes, numbers = pd.factorize(column)
            digits = 7 if column.dtype.itemsize < 8 else 15
            return cls(str(heading), [f"{number:.{digits}g}" for number in numbers.tolist()], codes)
        hashable = column.map(str, na_action="ignore") if column.dtype == object else column
        codes, values = pd.factorize(hashable)
        is_time = column.dtype.kind == "M"  # As an index, days are written without their midnight.
        return cls(str(heading), list(map(str, values.astype(str) if is_time else values)), codes)

    @classmethod
    def of_figures(cls, heading: str, figures: Any, write: Callable[[float], str]) -> "Field":
        """Figures rounded by `write`, which runs about once for each text, not for each row."""
        figures = np.asarray(figures, float)
        ordered = np.sort(figures[~np.isnan(figures)])
        texts = {0: write(ordered[0])} if ordered.size else {}
        # Rounding keeps order, so all figures between two with one text have that text too.
        spans = [(0, texts[0], ordered.size - 1, write(ordered[-1]))] if ordered.size else []
        while spans:
            first, first_text, last, last_text = spans.pop()
            if first_text != last_text and last == first + 1:
                texts[last] = last_text
            elif first_text != last_text:
                text = write(ordered[middle := (first + last) // 2])
                spans += [(middle, text, last, last_text), (first, first_text, middle, text)]
        codes = np.searchsorted(ordered[list(texts)], figures, "right") - 1
        return cls(heading, list(texts.values()), np.where(np.isnan(figures), -1, codes))

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]] if self.codes[row] >= 0 else ""

    def content(self) -> Content:
        return self._asdict()
