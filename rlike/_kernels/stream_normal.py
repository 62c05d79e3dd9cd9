"""Normal draws by inversion, with the quantile function of Wichura (1988), algorithm AS 241."""

import math

import numpy as np

from rlike._kernels.jit import inner, kernel

# Each pair holds a rational function's numerator and denominator, highest power first.
# fmt: off
_CENTRE = np.array([
    [2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
     13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608],
    [5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
     5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0],
])
_NEAR_TAIL = np.array([
    [7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
     1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
     4.6303378461565452959, 1.42343711074968357734],
    [1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
     0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
     2.05319162663775882187, 1.0],
])
_FAR_TAIL = np.array([
    [2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386,
     0.026532189526576123093, 0.29656057182850489123, 1.7848265399172913358,
     5.4637849111641143699, 6.6579046435011037772],
    [2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
     7.868691311456132591e-4, 0.0148753612908506148525, 0.13692988092273580531,
     0.59983220655588793769, 1.0],
])
# fmt: on


@inner
def _scaled_ratio(factor: float, terms: np.ndarray, r: float) -> float:
    above, below = terms[0, 0], terms[1, 0]
    for k in range(1, 8):
        above = above * r + terms[0, k]
        below = below * r + terms[1, k]
    return factor * above / below


@kernel
def invert_normal(uniforms: np.ndarray, out: np.ndarray, tails: np.ndarray) -> None:
    """Turns each pair of `uniforms` into a standard normal in `out`.

    `uniforms` is overwritten, and `tails` is room for as many positions as `out` has.
    """
    size = out.size
    for i in range(size):  # The 32 bits of one uniform would not reach far into the tails.
        out[i] = (np.floor(uniforms[2 * i] * 2.0**27) + uniforms[2 * i + 1]) * 2.0**-27

    # Set the tails aside without a branch, so that nothing is mispredicted and the rest vectorises.
    count = 0
    for i in range(size):
        tails[np.uint64(count)] = i
        uniforms[np.uint64(count)] = out[i]
        count += abs(out[i] - 0.5) > 0.425
    for i in range(size):
        q = out[i] - 0.5
        out[i] = _scaled_ratio(q, _CENTRE, 0.180625 - q * q)

    for k in range(count):
        p = uniforms[k]
        uniforms[np.uint64(size + k)] = math.log(p if p < 0.5 else 1.0 - p)
    for k in range(count):
        sign = math.copysign(1.0, uniforms[k] - 0.5)
        r = math.sqrt(-uniforms[np.uint64(size + k)])
        if r <= 5.0:
            out[tails[k]] = _scaled_ratio(sign, _NEAR_TAIL, r - 1.6)
        else:
            out[tails[k]] = _scaled_ratio(sign, _FAR_TAIL, r - 5.0)
