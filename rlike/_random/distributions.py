"""Draws from R's distributions."""

import numpy as np
from numpy.typing import ArrayLike

from rlike._kernels.stream import fill_uniform
from rlike._kernels.stream_normal import invert_normal
from rlike._random.arguments import draw_count, numbers
from rlike._random.stream import shared_stream

_NORMALS_AT_ONCE = 8192


def runif(n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> np.ndarray:
    """Uniform draws."""
    out = np.empty(draw_count("n", n))
    with shared_stream() as state:
        fill_uniform(state, out)
    low, high = (np.resize(numbers("min", v), out.size) for v in (min, max))
    return low + (high - low) * out


def rnorm(n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> np.ndarray:
    """Normal draws."""
    out = np.empty(draw_count("n", n))
    uniforms = np.empty(2 * out.size)
    with shared_stream() as state:
        fill_uniform(state, uniforms)
    invert_normal(uniforms, out, np.empty(out.size, np.uint32))
    centre, spread = (np.resize(numbers("mean", v), out.size) for v in (mean, sd))
    return centre + spread * out
