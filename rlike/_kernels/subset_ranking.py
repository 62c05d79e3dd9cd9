"""The best subsets offered so far, by size. Every search method reports to this table.

Sums of squares here are shares of the null model's, so that tolerances have no units.
"""

import math
from typing import NamedTuple

import numpy as np

from rlike._kernels.jit import inner, kernel

# Two residual vectors whose lengths differ by less than this fit equally well.
_TIE = 2e-13
#: A sum of squares this small is an exact fit.
EXACT_FIT = _TIE**2


class Ranking(NamedTuple):
    #: [size, place], best first; infinite where a place is vacant.
    rss: np.ndarray
    #: [size, place, :size], ascending. One place more than `rss` has, to sort a newcomer in.
    members: np.ndarray
    #: [size]: a subset with a larger sum of squares cannot enter.
    limit: np.ndarray


def empty_ranking(largest: int, nbest: int) -> Ranking:
    return Ranking(
        np.full((largest + 1, nbest), np.inf),
        np.zeros((largest + 1, nbest + 1, largest), dtype=np.intp),
        np.full(largest + 1, np.finfo(float).max),
    )


@inner
def tie_margin(rss: float) -> float:
    return 2 * _TIE * math.sqrt(rss) + EXACT_FIT


@kernel
def offer(ranking: Ranking, columns: np.ndarray, size: int, rss: float) -> None:
    """Enters `columns[:size]` if it deserves a place. In a tie, the earlier columns go first."""
    scores, members, limit = ranking
    if rss > limit[size]:
        return
    spare = scores.shape[1]
    for i in range(size):
        rank = 0
        for j in range(size):
            rank += columns[j] < columns[i]
        members[size, spare, rank] = columns[i]
    margin = tie_margin(rss)
    place, filled = spare, 0
    while filled < spare and scores[size, filled] < np.inf:
        i = 0
        while i < size and members[size, spare, i] == members[size, filled, i]:
            i += 1
        if i == size:
            return
        lead = scores[size, filled] - rss
        is_earlier = members[size, spare, i] < members[size, filled, i]
        if place == spare and lead > (-margin if is_earlier else margin):
            place = filled
        filled += 1
    if filled < place:
        place = filled
    for target in range(filled - (filled == spare), place - 1, -1):
        source = target - 1 if target > place else spare
        scores[size, target] = scores[size, source] if target > place else rss
        for i in range(size):
            members[size, target, i] = members[size, source, i]
    last = scores[size, spare - 1]
    if last < np.inf:
        # Every superset of an exact fit ties with it, and there are too many to visit.
        limit[size] = last + tie_margin(last) if last > EXACT_FIT else -1.0


@kernel
def offer_all(ranking: Ranking, other: Ranking) -> None:
    """Offers the entries of another ranking."""
    for size in range(other.rss.shape[0]):
        for place in range(other.rss.shape[1]):
            offer(ranking, other.members[size, place], size, other.rss[size, place])
