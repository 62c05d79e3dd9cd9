"""Branch and bound on cross-products, for designs that are well conditioned.

As in Furnival and Wilson (1974), a node has two sides. ADD holds A, the cross-products of what is
left of the free columns after those that are in, and c, their products with the response. DROP
holds V, the inverse of A, and b, the coefficients when all are in. Taking a column is a step of
elimination on the first side, and leaving it out is the same step on the second.

The bounds count every column that a size must leave out, not only the one branched on. They rest
on a diagonal matrix D, the SPREAD, for which D - V is positive semidefinite; that stays true in
every node below. Leaving out a set of columns then costs at least their sum of b^2 / D, and taking
a set gains at most their sum of c^2 D.
"""

import numpy as np

from rlike._kernels.jit import fast_inner, fast_kernel
from rlike._kernels.subset_ranking import Ranking, offer
from rlike._kernels.subset_search import (
    FREE,
    IN,
    LARGEST,
    RSS_ALL,
    RSS_NONE,
    SHARE,
    SMALLEST,
    Stack,
)

ADD, DROP, SPREAD = range(3)
WORK_ROWS = 6


@fast_inner
def _remove(
    matrices: np.ndarray, vectors: np.ndarray, node: int, pivot: int, last: int, side: int
) -> None:
    """Eliminates a free column on one side, and deletes it on the other."""
    for part in range(3):
        vectors[node, part, pivot], vectors[node, part, last] = (
            vectors[node, part, last],
            vectors[node, part, pivot],
        )
    scale = 1.0 / matrices[node, side, pivot, pivot]
    for part in range(2):
        for j in range(last + 1):
            moved = matrices[node, part, last, j]
            matrices[node, part, last, j] = matrices[node, part, pivot, j]
            matrices[node, part, pivot, j] = moved
        for i in range(last + 1):
            matrices[node, part, i, pivot] = matrices[node, part, i, last]
    for i in range(last):
        multiple = matrices[node, side, last, i] * scale
        vectors[node, side, i] -= multiple * vectors[node, side, last]
        for j in range(last):
            matrices[node, side, i, j] -= multiple * matrices[node, side, last, j]


@fast_kernel
def search_products(
    ranking: Ranking, stack: Stack, node: int, budget: int, work: np.ndarray, leeway: float
) -> int:
    """Works down from the top `node` for about `budget` operations. Returns the new top, or -1.

    A size is closed when its bound exceeds `leeway` times the ranking's limit.
    """
    matrices, vectors, columns, counts, sums = stack
    limit = ranking.limit
    chosen = columns[len(columns) - 1]
    while node >= 0 and budget > 0:
        inside, free = counts[node, IN], counts[node, FREE]
        smallest, largest = counts[node, SMALLEST], counts[node, LARGEST]
        none, every = sums[node, RSS_NONE], sums[node, RSS_ALL]
        budget -= 200 + 4 * free * free
        if smallest > largest:
            node -= 1
            continue
        pivot, cost = 0, -1.0
        for j in range(free):
            work[0, j] = vectors[node, ADD, j] ** 2 / matrices[node, ADD, j, j]
            work[1, j] = vectors[node, DROP, j] ** 2 / matrices[node, DROP, j, j]
            work[2, j] = vectors[node, ADD, j] ** 2 * vectors[node, SPREAD, j]
            work[3, j] = vectors[node, DROP, j] ** 2 / vectors[node, SPREAD, j]
            if work[1, j] > cost:
                pivot, cost = j, work[1, j]
        for j in range(inside + free):
            chosen[j] = columns[node, j]
        if largest == inside + free - 1:
            for j in range(free):
                if every + work[1, j] <= limit[largest]:
                    chosen[inside + j] = columns[node, largest]
                    offer(ranking, chosen, largest, every + work[1, j])
                    chosen[inside + j] = columns[node, inside + j]
            largest -= 1
        if smallest == inside + 1 and smallest <= largest:
            for j in range(free):
                if none - work[0, j] <= limit[smallest]:
                    chosen[inside] = columns[node, inside + j]
                    offer(ranking, chosen, smallest, none - work[0, j])
            smallest += 1
        for side in range(2):
            for j in range(free):
                work[4 + side, j] = 0.0
            for j in range(free):
                rank, value = 0, work[2 + side, j]
                for i in range(free):
                    rank += work[2 + side, i] < value
                while work[4 + side, rank] > 0.0 and value > 0.0:
                    rank += 1
                work[4 + side, rank] = value
        for j in range(1, free):
            work[4, free - 1 - j] += work[4, free - j]
            work[5, j] += work[5, j - 1]
        low, high, low_out, high_out = largest + 1, 0, largest + 1, 0
        for size in range(smallest, largest + 1):
            out = inside + free - size
            bar = limit[size] * leeway
            if max(none - work[4, out], every + work[5, out - 1]) <= bar:
                low, high = min(low, size), size
                if every + max(cost, work[3, pivot] + work[5, out - 2]) <= bar:
                    low_out, high_out = min(low_out, size), size
        if high == inside + 2:
            for i in range(free):
                need = none - work[0, i] - limit[high]
                scale = 1.0 / matrices[node, ADD, i, i]
                slope = vectors[node, ADD, i] * scale
                found = 0
                for j in range(i):
                    a = matrices[node, ADD, i, j]
                    found += (vectors[node, ADD, j] - a * slope) ** 2 >= need * (
                        matrices[node, ADD, j, j] - a * a * scale
                    )
                for j in range(i if found else 0):
                    a = matrices[node, ADD, i, j]
                    gain = (vectors[node, ADD, j] - a * slope) ** 2 / (
                        matrices[node, ADD, j, j] - a * a * scale
                    )
                    chosen[inside] = columns[node, inside + i]
                    chosen[inside + 1] = columns[node, inside + j]
                    offer(ranking, chosen, high, none - work[0, i] - gain)
        if high <= inside + 2:
            node -= 1
            continue
        last = free - 1
        taken = columns[node, inside + pivot]
        columns[node, inside + pivot] = columns[node, inside + last]
        if high_out:
            sums[node, SHARE] /= 2
            for side in range(2):
                for i in range(free):
                    for j in range(free):
                        matrices[node + 1, side, i, j] = matrices[node, side, i, j]
            for part in range(3):
                for j in range(free):
                    vectors[node + 1, part, j] = vectors[node, part, j]
            for j in range(inside + last):
                columns[node + 1, j] = columns[node, j]
            sums[node + 1, SHARE] = sums[node, SHARE]
            sums[node, RSS_ALL] = every + cost
            counts[node, FREE] = last
            counts[node, SMALLEST], counts[node, LARGEST] = low_out, high_out
            _remove(matrices, vectors, node, pivot, last, DROP + last - last)
            node += 1
        for j in range(inside + last, inside, -1):
            columns[node, j] = columns[node, j - 1]
        columns[node, inside] = taken
        sums[node, RSS_NONE], sums[node, RSS_ALL] = none - work[0, pivot], every
        counts[node, IN], counts[node, FREE] = inside + 1, last
        counts[node, SMALLEST], counts[node, LARGEST] = low, high
        _remove(matrices, vectors, node, pivot, last, ADD + last - last)
    return node
