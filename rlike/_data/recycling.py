"""R's recycling of a short vector."""

import numpy as np


def recycle(values: np.ndarray, length: int) -> np.ndarray:
    """The values, repeated or cut to `length`. np.resize is slow for many repeats."""
    return np.tile(values, -(-length // max(values.size, 1)))[:length]
