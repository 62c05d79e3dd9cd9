"""Checks of the arguments that the random functions share."""

from numbers import Real

import numpy as np

from rlike import _checks

MOST_DRAWS = 2**31 - 1


def draw_count(name: str, value: object) -> int:
    """A number of draws. Fractions are dropped, since R scripts write `0.7 * nrow(x)`."""
    if type(value) is int and 0 <= value <= MOST_DRAWS:
        return value
    return int(_checks.number(name, value, 0, MOST_DRAWS))


def numbers(name: str, value: object) -> np.ndarray:
    """A flat float array, read by column as R reads a matrix, with NaN for missing values."""
    array = np.asarray(value)
    if array.dtype.kind == "O":
        import pandas as pd

        array = np.where(pd.isna(array), np.nan, array)
        numeric = value is not None and all(isinstance(item, Real) for item in array.flat)
    else:
        numeric = array.dtype.kind in "biuf"
    if not numeric:
        raise TypeError(f"{name} must hold only numbers")
    return array.astype(float, order="F").ravel(order="F")
