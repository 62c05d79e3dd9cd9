"""Three ways to find the same neighbours: a plain scan, a kd-tree and float32 products.

Each `cost` is a rough number of nanoseconds. They only steer the choice of a method and the size
of tasks, and never affect a result.
"""

import math
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from rlike._kernels.lanes import DOUBLES, FLOATS, aligned
from rlike._kernels.neighbour_product import TILE, WIDEST, decide, propose, round_rows
from rlike._kernels.neighbour_scan import scan
from rlike._kernels.neighbour_tree import fill_leaves, search_tree, split_rows
from rlike._parallel import parallel_map

_PIECE = 8192  # Rows in one task of a build; a power of two.


class Points:
    """A matrix as the kernels take it, in either layout: flat, read-only, with two steps."""

    def __init__(self, matrix: np.ndarray) -> None:
        if not (matrix.flags.forc and matrix.flags.aligned):
            matrix = matrix.copy(order="F")
        self.matrix = matrix
        self.size, self.columns = matrix.shape
        self.steps = (1, self.size) if matrix.flags.f_contiguous else (self.columns, 1)
        self.values = matrix.ravel(order="K")
        self.values.flags.writeable = False

    @cached_property
    def by_column(self) -> "Points":
        return Points(np.asfortranarray(self.matrix))


class Bands(NamedTuple):
    """The neighbours of some queries; see `_kernels.neighbour_pool`."""

    keys: np.ndarray
    rows: np.ndarray
    spans: np.ndarray

    @classmethod
    def empty(cls, entries: int, queries: int) -> "Bands":
        return cls(np.empty(entries), np.empty(entries, np.uint32), np.empty((queries, 2), np.intp))


class Method(Protocol):
    #: The entries that `find` needs in order to make progress.
    room: int
    #: Nanoseconds for a query.
    cost: float

    def find(self, queries: np.ndarray, stretch: float, bands: Bands) -> int:
        """Fills `bands` for as many of the queries as fit, and returns how many that is."""


def _selection_cost(size: int, depth: int) -> float:
    return (depth + 4) * (10 + 8 * math.log2(size / depth))


class Scan:
    """Every distance. It needs no preparation, unless a copy by column pays for itself."""

    _QUERIES_TO_TRANSPOSE = 4

    def __init__(self, points: Points, depth: int, queries: int) -> None:
        self._points = points.by_column if queries >= self._QUERIES_TO_TRANSPOSE else points
        self._depth = depth
        self.room = points.size + DOUBLES
        self.cost = self.query_cost(points, depth)

    @staticmethod
    def query_cost(points: Points, depth: int) -> float:
        per_value = 0.06 if points.values.nbytes < 2**20 else 0.15
        return points.values.size * per_value + _selection_cost(points.size, depth)

    def find(self, queries: np.ndarray, stretch: float, bands: Bands) -> int:
        points = self._points
        return scan(
            points.values, points.size, *points.steps, queries, self._depth, stretch, *bands
        )


def spatial_order(points: Points, n_jobs: int | None) -> np.ndarray:
    """The rows in the order of a kd-tree's leaves."""
    order, keys = np.arange(points.size, dtype=np.uint32), np.empty(points.size)
    width = 1 << (points.size - 1).bit_length()

    def split(start: int) -> None:
        run = slice(start, start + width)
        split_rows(points.values, *points.steps, points.columns, order[run], keys[run], width, last)

    while width > DOUBLES:
        last = width // 2 if width > _PIECE else DOUBLES
        parallel_map(split, range(0, points.size, width), n_jobs, uses_blas=False)
        width = last
    return order


class Tree:
    """A kd-tree. How well it prunes depends on the data, so a few trial queries give its cost."""

    _TRIALS = 16

    def __init__(self, points: Points, depth: int, queries: np.ndarray, n_jobs: int | None) -> None:
        self._depth = depth
        self.order = spatial_order(points, n_jobs)
        self.room = points.size + DOUBLES
        self._leaves = aligned((-(-points.size // DOUBLES), points.columns, DOUBLES))
        corners = np.empty((len(self._leaves), 2, points.columns))

        def fill(start: int) -> None:
            part = slice(start // DOUBLES, (start + _PIECE) // DOUBLES)
            rows = self.order[start : start + _PIECE]
            fill_leaves(points.values, *points.steps, rows, self._leaves[part], corners[part])

        parallel_map(fill, range(0, points.size, _PIECE), n_jobs, uses_blas=False)
        self._boxes, self._firsts = self._stack_boxes(corners)

        trials = np.array(queries[:: -(-len(queries) // self._TRIALS)], order="C")
        bands = Bands.empty(self.room + 2 * depth * len(trials), len(trials))
        done, visits = self._search(trials, 1.0, bands)
        per_value = 2 if self._leaves.nbytes < 2**24 else 5
        self.cost = visits / done * (18 + per_value * points.columns) + 40 * (depth + 4)

    @staticmethod
    def build_cost(points: Points) -> float:
        return 1e5 + points.size * (4 * math.log2(points.size / DOUBLES + 1) + 2 * points.columns)

    @staticmethod
    def _stack_boxes(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The boxes of all levels, from the leaves' corners, and where each level starts."""
        levels = []
        while not levels or len(corners) > 1:
            starts = np.arange(0, len(corners), DOUBLES)
            padded = np.full((len(starts) * DOUBLES, *corners.shape[1:]), np.inf)
            padded[: len(corners)] = corners
            levels.append(padded.reshape(len(starts), DOUBLES, -1).transpose(0, 2, 1))
            lows = np.minimum.reduceat(corners[:, 0], starts)
            corners = np.stack([lows, np.maximum.reduceat(corners[:, 1], starts)], axis=1)
        firsts = np.cumsum([0, *map(len, levels)])
        boxes = np.concatenate(levels, out=aligned((firsts[-1], *levels[0].shape[1:])))
        return boxes, firsts[:-1]

    def _search(self, queries: np.ndarray, stretch: float, bands: Bands) -> tuple[int, int]:
        tree = self._leaves, self._boxes, self._firsts, self.order
        path, waiting = np.empty_like(self._firsts), aligned((len(self._firsts), DOUBLES))
        return search_tree(*tree, path, waiting, queries, self._depth, stretch, *bands)

    def find(self, queries: np.ndarray, stretch: float, bands: Bands) -> int:
        return self._search(queries, stretch, bands)[0]


class Products:
    """Float32 products, then exact distances. It leaves a band empty where it cannot narrow it."""

    _SAMPLE = 31

    def __init__(self, points: Points, depth: int, queries: int, n_jobs: int | None) -> None:
        if queries * depth > 4 * points.size:  # Enough exact distances to want each row together.
            points = Points(np.ascontiguousarray(points.matrix))
        self._points, self._depth = points, depth
        # The share of each lane is odd, to keep the lanes from competing for one cache set.
        self.room = FLOATS * ((4 * depth + 1024 + points.size // FLOATS) | 1)
        self.cost = self.query_cost(points, depth)

        # Errors grow with the distance from the centre, so outliers must not move it.
        sample = points.matrix[:: -(-points.size // self._SAMPLE)]
        self._centre = np.sort(sample, axis=0)[len(sample) // 2].copy()
        reach = np.sort(np.abs(sample / 2 - self._centre / 2).max(axis=1))[len(sample) // 2]
        self._scale = 2.0 ** min(max(-math.frexp(reach)[1], -400), 400)

        padded = -(-points.size // TILE) * TILE
        self._rounded, norms = np.empty((padded, points.columns), np.float32), np.empty(points.size)

        def convert(start: int) -> None:
            values, part = points.values[start * points.steps[0] :], slice(start, start + _PIECE)
            round_rows(
                values, *points.steps, self._centre, self._scale, self._rounded[part], norms[part]
            )

        parallel_map(convert, range(0, points.size, _PIECE), n_jobs, uses_blas=False)
        self._rounded[points.size :] = 0
        self.usable = bool(norms.max() <= WIDEST)
        self._norms = np.full(padded, np.nan, np.float32)
        self._norms[: points.size] = np.minimum(norms, WIDEST)

    @staticmethod
    def build_cost(points: Points) -> float:
        return 1e5 + points.values.size

    @staticmethod
    def query_cost(points: Points, depth: int) -> float:
        products = points.size * (points.columns + 2) * 0.009
        return products + 1.3 * _selection_cost(points.size, depth) + depth * points.columns

    def find(self, queries: np.ndarray, stretch: float, bands: Bands) -> int:
        points, wanted = self._points, (self._depth, stretch)
        pool = Bands.empty(self.room, FLOATS)
        rounded = np.zeros((FLOATS, points.columns), np.float32)
        panel = aligned((points.columns, FLOATS), np.float32)
        work = aligned((1 + TILE, FLOATS), np.float32), np.empty(FLOATS, np.intp)
        done = end = 0
        while done < len(queries) and end + self.room <= len(bands.keys):
            block = queries[done : done + FLOATS]
            flat, norms = Points(block), np.empty(len(block))
            round_rows(flat.values, *flat.steps, self._centre, self._scale, rounded, norms)
            with np.errstate(over="ignore"):  # `propose` passes over such a query.
                np.multiply(rounded.T, -2, out=panel)
            propose(self._rounded, self._norms, panel, norms, *wanted, *pool, *work)
            found = bands.keys, bands.rows, bands.spans[done:]
            end = decide(points.values, *points.steps, block, *wanted, *pool[1:], *found, end)
            done += len(block)
        return done
