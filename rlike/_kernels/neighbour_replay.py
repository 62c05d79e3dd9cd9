"""The neighbours that R keeps when near ties make them depend on the order of the training rows.

These searches meet the rows in order. `table` holds each query's distance to every row, with NaN
for a row that is left out.
"""

import numpy as np

from rlike._kernels.jit import inner, kernel
from rlike._kernels.lanes import DOUBLES, at_most, load, spread
from rlike._kernels.neighbour_pool import NO_BOUND, prune
from rlike._kernels.neighbour_vote import FUZZ


@inner
def _next_within(table: np.ndarray, query: int, row: int, bound: float) -> int:
    """The first row from `row` on whose distance is at most `bound`, or the number of rows."""
    size = table.shape[1]
    while row + DOUBLES <= size and not at_most(load(table, query * size + row), spread(bound)):
        row += DOUBLES
    while row < size and not table[query, row] <= bound:
        row += 1
    return row


@inner
def _after(key: float, row: int, other_key: float, other_row: int) -> bool:
    return key > other_key or (key == other_key and row > other_row)


@inner
def _offer(
    keys: np.ndarray, rows: np.ndarray, start: int, size: int, room: int, key: float, row: int
) -> int:
    """Adds to a max-heap, which drops its last entry if it has no room. Returns the size."""
    if size < room:
        hole, size = size, size + 1
        while hole:
            parent = (hole - 1) // 2
            if not _after(key, row, keys[start + parent], np.int64(rows[start + parent])):
                break
            keys[start + hole], rows[start + hole] = keys[start + parent], rows[start + parent]
            hole = parent
    elif key < keys[start]:
        hole = 0
        while 2 * hole + 1 < size:
            at = start + 2 * hole + 1
            if at + 1 < start + size:
                at += _after(keys[at + 1], np.int64(rows[at + 1]), keys[at], np.int64(rows[at]))
            if _after(key, row, keys[at], np.int64(rows[at])):
                break
            keys[start + hole], rows[start + hole] = keys[at], rows[at]
            hole = at - start
    else:
        return size
    keys[start + hole], rows[start + hole] = key, row
    return size


@kernel
def replay_shortlist(
    table: np.ndarray,
    needed: np.ndarray,
    k: int,
    keys: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
) -> None:
    """`knn`'s band: what is left of it on a shortlist of 2k - 1 that grows only for exact ties."""
    nearest = np.int64(len(keys) - k)  # The end of the pool holds a second heap, of the k nearest.
    end = np.int64(0)
    for query in range(len(table)):
        if not needed[query]:
            continue
        room, bound = 2 * k - 1, NO_BOUND
        listed = known = np.int64(0)
        row = _next_within(table, query, np.int64(0), bound)
        while row < table.shape[1]:
            key = table[query, row]
            known = _offer(keys, rows, nearest, known, k, key, row)
            if known == k:
                bound = min(keys[nearest] * (1 + FUZZ), NO_BOUND)
            if listed == room and max(key, keys[end]) == keys[nearest]:
                room += 1
            listed = _offer(keys, rows, end, listed, room, key, row)
            row = _next_within(table, query, row + 1, bound)
        spans[query, 0] = end
        end = spans[query, 1] = prune(keys, rows, end, end + listed, k, 1 + FUZZ, 0.0)[0]


@kernel
def replay_chain(table: np.ndarray, keys: np.ndarray, rows: np.ndarray, spans: np.ndarray) -> None:
    """`knn1`'s voters: a chain of rows, each about as near as the one before it.

    A row that is clearly nearer than the last link starts a new chain.
    """
    end = 0
    for query in range(len(table)):
        start = end
        row = _next_within(table, query, np.int64(0), NO_BOUND)
        while row < table.shape[1]:
            key = table[query, row]
            if end > start and key < keys[end - 1] * (1 - FUZZ):
                end = start
            keys[end], rows[end] = key, row
            end += 1
            row = _next_within(table, query, row + 1, min(key * (1 + FUZZ), NO_BOUND))
        spans[query, 0], spans[query, 1] = start, end
