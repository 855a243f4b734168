"""How a long job tells its caller where it is. Showing that is the caller's business."""

from collections.abc import Callable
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
