"""State-wise AES at the Small set, against 2448 of the paper's Recrypt and its 5120 Mult."""

from collections.abc import Iterator

from params import SMALL
from sunzi.bench import Figure
from sunzi.bench._dghv import measure_aes, unit_seconds


def measure() -> Iterator[Figure]:
    unit, run = unit_seconds(SMALL.gamma), measure_aes(SMALL)
    yield Figure(
        "state-wise AES on two cores", run.seconds["evaluate"] / unit, "units", 318_000, 10
    )
    yield Figure("the same per block, against Table 2", run.per_block, "s", 72)
    yield Figure("peak memory, against its limit", run.memory / 1e9, "GB", 2, 1)
    yield from run.figures()
