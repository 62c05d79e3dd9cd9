"""Categoricals with R's levels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rlike._data.collation import sort_text as sort_text
from rlike._format import as_character


def _level_name(level: object) -> str:
    if isinstance(level, str):
        return str(level)
    if isinstance(level, (bool, np.bool_)):
        return "TRUE" if level else "FALSE"
    if isinstance(level, (float, np.floating)):
        return as_character(float(level))
    if isinstance(level, pd.Timestamp):
        return str(level.tz_localize(None)).removesuffix(" 00:00:00")
    return str(level)


def level_names(categories: Iterable[object]) -> list[str]:
    """Levels as R spells them: 1 for 1.0, TRUE, 1e+05."""
    return [_level_name(level) for level in categories]


def _level_order(levels: pd.Index) -> np.ndarray:
    """The positions of distinct values in R's order. Among text, everything counts as text."""
    if levels.dtype.kind in "biufmM" or not any(isinstance(v, str) for v in levels):
        return levels.argsort()
    names = level_names(levels.tolist())
    rank = {name: i for i, name in enumerate(sort_text(names))}
    return np.argsort([rank[name] for name in names], kind="stable")


def to_factor(values: Any) -> pd.Categorical:
    """Any 1-d values as a Categorical with R's level order. A Categorical keeps its own."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(values)
    if not isinstance(values, (np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        values = pd.Series(list(values))
    codes, distinct = pd.factorize(values)
    levels = pd.Index(distinct.tolist() if distinct.dtype.kind not in "mM" else distinct)
    order = _level_order(levels)
    new_codes = np.full(len(order) + 1, -1, np.min_scalar_type(-len(order) - 1))
    new_codes[order] = np.arange(len(order))
    dtype = pd.CategoricalDtype(levels.take(order))
    return pd.Categorical.from_codes(new_codes[codes], dtype=dtype, validate=False)
