"""Times a call in rlike, in a live R process and in Python peers, on the same data."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
from scipy import sparse

SECONDS_PER_CONTENDER = 0.6
Call = Callable[[SimpleNamespace], object]

R_SETUP = """
suppressPackageStartupMessages({
  library(class); library(leaps); library(glmnet); library(survival); library(splines)
})
options(warn = -1)
best_time <- function(call, budget) {
  best <- Inf
  spent <- 0
  runs <- 0
  while ((spent < budget || (runs < 3 && spent < 5)) && runs < 2000) {
    start <- Sys.time()
    call()
    took <- as.numeric(Sys.time()) - as.numeric(start)
    best <- min(best, took)
    spent <- spent + took
    runs <- runs + 1
  }
  best
}
"""


@dataclass
class Case:
    name: str
    data: Callable[[], dict]  # Named values, which both languages see.
    rlike: Call
    r: str  # R code for the same work; empty where R would take too long.
    goal: float = 1  # rlike's wanted speed, as a multiple of the fastest peer's.
    peers: dict[str, Call] = field(default_factory=dict)
    # Work to leave out of the time, such as a fit to predict from; both become `fit`.
    fit: tuple[Call, str] | None = None


class LiveR:
    def __init__(self) -> None:
        command = ["Rscript", "-e", 'i <- file("stdin", "r"); repeat source(readLines(i, 1))']
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.folder = tempfile.TemporaryDirectory()
        self.files = 0
        self.run(R_SETUP)

    def close(self) -> None:
        self.process.kill()
        self.folder.cleanup()

    def _new_file(self) -> Path:
        self.files += 1
        return Path(self.folder.name, str(self.files))

    def run(self, code: str, answer: str = "0") -> float:
        script = self._new_file()
        script.write_text(f'{code}\ncat("\\nanswer", {answer}, "\\n"); flush(stdout())\n')
        print(script.as_posix(), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith("answer"):
                return float(line.split()[1])
        raise RuntimeError(f"R stopped on: {code}")

    def _expression(self, value) -> str:
        """R code that rebuilds a value."""
        if isinstance(value, str | int | float):
            return repr(value)
        if isinstance(value, pd.DataFrame):
            columns = (f"{name} = {self._expression(value[name].values)}" for name in value)
            return f"list2DF(list({', '.join(columns)}))"
        if isinstance(value, pd.Categorical):
            levels = ", ".join(repr(str(level)) for level in value.categories)
            return f"factor({self._expression(value.codes)}, labels = c({levels}))"
        if sparse.issparse(value):
            i, p, x = map(self._expression, (value.indices, value.indptr, value.data))
            return f"sparseMatrix({i}, p = {p}, x = {x}, dims = c{value.shape}, index1 = FALSE)"
        path = self._new_file()
        value.astype(float).ravel(order="F").tofile(path)
        numbers = f'readBin("{path.as_posix()}", "double", {value.size})'
        return numbers if value.ndim == 1 else f"matrix({numbers}, {len(value)})"

    def send(self, values: dict) -> None:
        self.run("\n".join(f"{name} <- {self._expression(v)}" for name, v in values.items()))
        for path in Path(self.folder.name).iterdir():
            path.unlink()


def best_time(call: Callable[[], object], budget: float) -> float:
    times = []
    # A first run may import or compile, so all but the slowest work runs at least three times.
    while (sum(times) < budget or (len(times) < 3 and sum(times) < 5)) and len(times) < 2000:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(case: Case, r: LiveR | None) -> dict[str, float]:
    """The best time of each contender, in seconds; rlike's alone if there is no `r`."""
    values = case.data()
    data = SimpleNamespace(**values)
    if case.fit:
        data.fit = case.fit[0](data)
    case.rlike(data)  # Compiles, or loads what was compiled.
    times = {"rlike": best_time(lambda: case.rlike(data), SECONDS_PER_CONTENDER)}
    if r is None:
        return times
    if case.r:
        r.send(values)
        setup = f"fit <- {case.fit[1]}" if case.fit else ""
        times["R"] = r.run(setup, f"best_time(function() {{{case.r}}}, {SECONDS_PER_CONTENDER})")
    for name, call in case.peers.items():
        times[name] = best_time(lambda call=call: call(data), SECONDS_PER_CONTENDER)
    return times
