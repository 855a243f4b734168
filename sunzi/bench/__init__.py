"""Benchmarks. Each module here is one, named by its file (`a_b.py` is `sunzi bench a-b`).

A module has a function `measure()`, which yields `Figure`s. If it sets `LONG`, it runs only when it
is named. Modules that start with an underscore are shared code.
"""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    """One measurement, beside a baseline in the same unit. Less is better.

    `target` is the factor by which the measurement should beat the baseline.
    """

    what: str
    measured: float
    unit: str
    baseline: float | None = None
    target: float | None = None

    @property
    def ratio(self) -> float | None:
        return None if self.baseline is None else self.baseline / self.measured

    @property
    def met(self) -> bool | None:
        return None if self.target is None or self.ratio is None else self.ratio >= self.target


def median_seconds(job: Callable[[], object], repeat: int = 5) -> float:
    """The median wall time of `repeat` runs."""
    return median(timeit.repeat(job, number=1, repeat=repeat))
