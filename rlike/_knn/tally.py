"""Classification in two steps: counting votes, which draws nothing, and then R's draws in order."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rlike._kernels.neighbour_replay import replay_chain, replay_shortlist
from rlike._kernels.neighbour_scan import fill_distances
from rlike._kernels.neighbour_vote import (
    CHAIN,
    DOUBT,
    FIRST_K,
    FUZZ,
    SAMPLE_OF_BAND,
    UNSURE,
    count_votes,
    draw,
)
from rlike._knn.methods import Bands, Points
from rlike._knn.search import Queries, in_safe_units, in_tasks, search, sort
from rlike._random.stream import shared_stream

# How far past the k-th distance a row can matter. A chain starts afresh at 1 / (1 - FUZZ).
_STRETCH = {FIRST_K: 1.0, CHAIN: 1 + 2 * FUZZ}
_MOST_BALLOTS = 2**23  # With `use_all=False`, every tied row is on a ballot.
_REPLAY_ENTRIES = 2**16


class Verdicts(NamedTuple):
    """Arrays with a row per k and a column per query."""

    codes: np.ndarray  # Of the winning levels, or -1 for doubt.
    shares: np.ndarray  # Of the votes for them. It has no rows unless they were asked for.


@dataclass(frozen=True)
class Tallies:
    """All that the draws need to know about some queries; see `_kernels.neighbour_vote`."""

    winners: np.ndarray
    tickets: np.ndarray
    shares: np.ndarray
    ballots: np.ndarray
    levels: int
    least: int

    def draw(self, ks: slice = slice(None)) -> Verdicts:
        """Draws as R's loop does: for each k in turn, or those at positions `ks`, row by row."""
        winners, tickets, shares = self.winners[ks].copy(), self.tickets[ks], self.shares[ks].copy()
        if tickets.any() or winners.min(initial=DOUBT) < DOUBT:
            cells = winners.ravel(), tickets.flatten(), shares.ravel()
            with shared_stream() as state:
                draw(state, self.least, *cells, self.ballots.copy(), *_counters(self.levels))
        return Verdicts(winners, shares)

    def take(self, places: np.ndarray) -> "Tallies":
        winners, tickets, shares = (
            cells.take(places, axis=1) for cells in (self.winners, self.tickets, self.shares)
        )
        return replace(self, winners=winners, tickets=tickets, shares=shares)


def join(blocks: Sequence[Tallies]) -> Tallies:
    """The tallies of consecutive blocks of queries, as one."""
    tickets, start = [], 0
    for block in blocks:
        tickets.append(block.tickets + start * (block.winners < DOUBT))
        start += len(block.ballots)
    return replace(
        blocks[0],
        winners=np.hstack([block.winners for block in blocks]),
        tickets=np.hstack(tickets),
        shares=np.hstack([block.shares for block in blocks]),
        ballots=np.concatenate([block.ballots for block in blocks]),
    )


def _counters(levels: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(levels, np.intp), np.empty(levels + 1, np.intp)


class _TooManyBallots(Exception):
    pass


@dataclass(frozen=True)
class Classifier:
    """A training set and the rules of the vote. It can be pickled."""

    x: np.ndarray
    classes: np.ndarray  # uint32 codes.
    levels: int
    ks: np.ndarray
    rule: int
    least: int = 0  # R's `l`.
    prob: bool = False

    def on_rows(self, rows: np.ndarray) -> "Classifier":
        ks = np.minimum(self.ks, len(rows))
        return replace(self, x=self.x[rows], classes=self.classes[rows], ks=ks)

    def tally(
        self, queries: Queries, n_jobs: int | None = None, trace_it: bool | None = None
    ) -> Tallies:
        """Counts the votes, for a block of queries. No random number is drawn."""
        return _Count(self, queries).run(n_jobs, trace_it)

    def level_shares(self, queries: Queries, n_jobs: int | None = None) -> np.ndarray:
        """Each level's share of the votes under a single k, a row per query."""
        count = _Count(self, queries, all_shares=True)
        count.run(n_jobs, None)
        return count.all_shares

    def classify(self, queries: Queries, n_jobs: int | None, trace_it: bool | None) -> Verdicts:
        """Counts and draws; in parts, if the ballots of all the queries would fill the memory."""
        size = len(queries.x)
        is_limited = self.rule == SAMPLE_OF_BAND and size > 1
        try:
            count = _Count(self, queries, most_ballots=_MOST_BALLOTS if is_limited else None)
            return count.run(n_jobs, trace_it).draw()
        except _TooManyBallots:
            del count
        if len(self.ks) > 1:
            axis, jobs = 0, [(replace(self, ks=ks), queries) for ks in np.array_split(self.ks, 2)]
        else:
            halves = queries.part(0, size // 2), queries.part(size // 2, size)
            axis, jobs = 1, [(self, half) for half in halves]
        parts = [model.classify(rows, n_jobs, trace_it) for model, rows in jobs]
        return Verdicts(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))


class _Count:
    """The tallies of one block while threads fill them in."""

    def __init__(
        self,
        model: Classifier,
        queries: Queries,
        all_shares: bool = False,
        most_ballots: int | None = None,
    ) -> None:
        train, test, _ = in_safe_units(model.x, queries.x)
        self._points, self._queries = Points(train), Queries(test, queries.own_row)
        self._model, self._most_ballots = model, most_ballots
        shape = len(model.ks), len(test)
        self._winners, self._tickets = np.empty(shape, np.int32), np.empty(shape, np.int64)
        self._shares = np.empty((shape[0] if model.prob else 0, shape[1]))
        self.all_shares = np.empty((shape[1] if all_shares else 0, model.levels))
        self._ballots, self._ballots_length = [np.empty(0, np.int32)], 0
        self._lock = threading.Lock()

    def run(self, n_jobs: int | None, trace_it: bool | None) -> Tallies:
        model, slots = self._model, self._model.ks.argsort()
        search(
            self._points,
            self._queries,
            int(model.ks[slots[-1]]),
            _STRETCH.get(model.rule, 1 + FUZZ),
            lambda bands, places: self._count(bands, places, slots, replayed=False),
            n_jobs,
            trace_it,
        )
        if self._winners.min(initial=0) == UNSURE:
            unsure = np.flatnonzero((self._winners == UNSURE).any(axis=0))
            # Sorted, so that equal queries are adjacent and replayed once.
            unsure = unsure[np.lexsort(self._queries.x[unsure].T)]
            cost = self._points.size * 0.15 * (self._points.columns + 2) + 5e3
            in_tasks(self._replay, unsure, cost, n_jobs, trace_it)
        cells = self._winners, self._tickets, self._shares
        return Tallies(*cells, np.concatenate(self._ballots), model.levels, model.least)

    def _count(self, bands: Bands, places: np.ndarray, slots: np.ndarray, replayed: bool) -> None:
        model = self._model
        longest = int((bands.spans[:, 1] - bands.spans[:, 0]).max())
        inputs = *bands, places, self._queries.own_row, replayed, model.classes, model.ks, slots
        outputs = self._winners, self._tickets, self._shares, self.all_shares
        work = np.empty(longest), np.empty(longest, np.uint32), *_counters(model.levels)
        ballots = np.empty(3 * len(places) * len(slots) + 16, np.int32)
        length = count_votes(*inputs, model.rule, model.least, *outputs, ballots, *work)
        if not length:
            return
        if self._most_ballots and self._ballots_length + length > self._most_ballots:
            raise _TooManyBallots
        if length > len(ballots):
            ballots = np.empty(length, np.int32)
            count_votes(*inputs, model.rule, model.least, *outputs, ballots, *work)
        with self._lock:
            start = self._ballots_length
            self._ballots_length += length
            self._ballots.append(ballots[:length].copy())
        if start:
            cells = slots[:, None], places
            self._tickets[cells] += start * (self._winners[cells] < DOUBT)

    def _replay(self, places: np.ndarray) -> None:
        """Counts the unsure cells again, from the very neighbours that R keeps."""
        model, queries, points = self._model, self._queries, self._points.by_column
        x = np.ascontiguousarray(queries.x[places])
        is_new = np.r_[True, (x[1:] != x[:-1]).any(axis=1) | queries.leave_out]
        firsts, copy_of = np.flatnonzero(is_new), np.cumsum(is_new) - 1
        step = min(_REPLAY_ENTRIES // points.size + 1, len(firsts))
        table = np.empty((step, points.size))
        pool = Bands.empty((step + 1) * points.size, step)
        for start in range(0, len(firsts), step):
            chosen = firsts[start : start + step]
            distances = table[: len(chosen)]
            fill_distances(points.values, x[chosen], distances)
            if queries.leave_out:
                distances[np.arange(len(chosen)), queries.own_row + places[chosen]] = np.nan
            copies = slice(*copy_of.searchsorted([start, start + step]))
            unsure = self._winners[:, places[copies]] == UNSURE
            for slot in np.flatnonzero(unsure.any(axis=1)):
                owners = copy_of[copies][unsure[slot]] - start
                needed = np.zeros(len(chosen), bool)
                needed[owners] = True
                if model.rule == CHAIN:
                    replay_chain(distances, *pool)
                else:
                    replay_shortlist(distances, needed, int(model.ks[slot]), *pool)
                sort(bands := Bands(pool.keys, pool.rows, pool.spans[owners]))
                self._count(bands, places[copies][unsure[slot]], np.array([slot]), replayed=True)
