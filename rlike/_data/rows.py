"""R's `x[i, ]`."""

from typing import Any

import numpy as np
import pandas as pd


def _index_values(i: Any, name: str) -> tuple[np.ndarray, np.ndarray | None]:
    """`i` as a flat boolean or numeric array, and where it is missing, if anywhere."""
    if isinstance(i, range):
        return np.arange(i.start, i.stop, i.step), None
    if isinstance(i, slice):
        raise TypeError(f"{name} cannot be a slice; R's a:b is range(a, b + 1)")
    values = np.asarray(i).ravel(order="F")
    if values.dtype.kind in "biu":
        return values, None
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if i is None or kind not in ("boolean", "integer", "floating", "mixed-integer-float", "empty"):
        raise TypeError(f"{name} must hold row numbers or booleans, not {kind} values")
    missing = pd.isna(values)
    if kind == "boolean":
        return np.where(missing, True, values).astype(bool), missing
    values = np.where(missing, np.inf, values).astype(float)
    return values, np.isinf(values)


def row_positions(i: Any, n: int, name: str = "i") -> np.ndarray:
    """The positions, from 0, that R's `x[i, ]` takes of n rows; -1 is missing or past the end.

    `name` is what errors call `i`.
    """
    values, missing = _index_values(i, name)
    if values.dtype.kind == "b":
        if 0 < values.size < n:
            values = np.resize(values, n)
            missing = None if missing is None else np.resize(missing, n)
        positions = np.flatnonzero(values)
        if missing is not None:
            positions[missing[positions]] = -1
        positions[positions >= n] = -1
        return positions

    if missing is not None:
        values = np.clip(np.where(missing, n + 1, values), -n - 1, n + 1)
    elif values.dtype == np.uint64:
        values = np.minimum(values, n + 1)
    numbers = values.astype(np.int64, copy=False)
    if not numbers.size:
        return numbers.copy()
    lowest, highest = numbers.min(), numbers.max()
    if lowest < 0:
        if highest > 0:
            raise ValueError(
                f"{name} cannot mix negative row numbers with positive or missing ones"
            )
        kept = np.ones(n + 2, bool)
        kept[-np.maximum(numbers, -n - 1)] = False
        return np.flatnonzero(kept[1:-1])
    positions = (numbers if lowest else numbers[numbers != 0]) - 1
    if highest > n:
        positions[positions >= n] = -1
    return positions
