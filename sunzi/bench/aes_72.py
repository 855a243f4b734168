"""AES on the set chosen for the paper's 72 bits within 16 GB, against its 766 s per block."""

from collections.abc import Iterator

import params
from sunzi.bench import Figure
from sunzi.bench._dghv import measure_aes, unit_seconds

LONG = True


def measure() -> Iterator[Figure]:
    unit = unit_seconds(params.LARGE.gamma)
    run = measure_aes(params.choose(72, "paper", memory="16GB").parameters, one_round=True)
    yield Figure("per block, against the target", run.per_block / unit, "Large units", 10, 1)
    yield Figure("per block, against Table 2", run.per_block, "s", 766)
    yield Figure("peak memory, against its limit", run.memory / 1e9, "GB", 16, 1)
    yield from run.figures()
