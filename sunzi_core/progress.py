"""How a long job tells its caller where it is, and how long it took."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

Progress = Callable[[float, float], None]  # called with the work done, and the work in all


@dataclass
class Tally:
    """Counts work towards a total.

    >>> tally = Tally(print, 10)
    >>> tally.add(4)
    4 10
    """

    progress: Progress | None
    total: float
    done: float = 0

    def add(self, work: float) -> None:
        self.done += work
        if self.progress:
            self.progress(self.done, self.total)

    def part(self, work: float) -> Progress:
        """The callback for a sub-job that is worth `work` of this one."""
        start = self.done
        return lambda done, total: self.add(start + work * done / total - self.done)


@contextmanager
def timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    """Add the block's wall time to `seconds[name]`."""
    start = time.perf_counter()
    yield
    seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start
