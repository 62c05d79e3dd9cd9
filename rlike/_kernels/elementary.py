"""exp and log in plain arithmetic, so that loops over them vectorise. Good to about 1e-15."""

import math

import numpy as np

from rlike._kernels.jit import fast_inline

_LOG_2 = math.log(2)
_MANTISSA_BITS = 52
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(21, 0, -2))
_BITS_OF_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@fast_inline
def clip(value: float, low: float, high: float) -> float:
    value = low if value < low else value
    return high if value > high else value


@fast_inline
def exp(value: float) -> float:
    """The argument is clipped to where the result is a normal number."""
    value = clip(value, -707.0, 707.0)
    twos = np.rint(value * (1 / _LOG_2))
    rest = value - twos * _LOG_2
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    return np.int64(np.float64(series).view(np.int64) + (np.int32(twos) << _MANTISSA_BITS)).view(
        np.float64
    )


@fast_inline
def log(value: float) -> float:
    """Of a positive, normal number."""
    bits = np.float64(value).view(np.int64)
    twos = (bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
    near_one = np.int64(bits - (twos << _MANTISSA_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return series * ratio + np.int32(twos) * _LOG_2
