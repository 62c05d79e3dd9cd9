"""A progress bar for long work, shown only where somebody is watching."""

import sys
import threading
import time
from typing import Any, Self

from rlike._checks import flag

PATIENCE_SECONDS = 2.0


def _watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class Progress:
    """Counts work done, from any thread. `trace_it` forces the bar on or off."""

    def __init__(self, label: str, total: float, trace_it: bool | None = None) -> None:
        self._label, self._total = label, total
        self._wanted = _watched() if trace_it is None else flag("trace_it", trace_it)
        self._due = time.monotonic() + (0 if trace_it else PATIENCE_SECONDS)
        self._done = 0.0
        self._bar: Any = None
        self._lock = threading.Lock()

    def advance(self, amount: float = 1) -> None:
        if not self._wanted:
            return
        with self._lock:
            self._done = min(self._done + amount, self._total)
            if self._bar is not None:
                self._bar.update(self._done - self._bar.n)
            elif time.monotonic() >= self._due:
                from tqdm import tqdm

                layout = "{l_bar}{bar}| {elapsed}<{remaining}"
                self._bar = tqdm(
                    desc=self._label, total=self._total, initial=self._done, bar_format=layout
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()
