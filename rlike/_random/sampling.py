"""R's `sample`."""

from typing import Any

import numpy as np

from rlike._random.arguments import draw_count
from rlike._random.indices import draw_positions
from rlike._random.stream import shared_stream


def permutation(n: int) -> np.ndarray:
    """R's `sample(n)`, counted from 0."""
    with shared_stream() as state:
        return draw_positions(state, int(n), int(n), replace=False)


def sample(x: Any, size: float | None = None, replace: bool = False) -> Any:
    """Draws from 1..x, or from the elements of x."""
    n = int(x) if np.ndim(x) == 0 else len(x)
    count = n if size is None else draw_count("size", size)
    if count > n and not (replace and n):
        raise ValueError(f"size is {count}, but x has only {n} items")
    with shared_stream() as state:
        picks = draw_positions(state, n, count, replace)
    return picks + 1 if np.ndim(x) == 0 else np.asarray(x)[picks]
