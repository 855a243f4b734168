"""AES on the set chosen for the paper's 52 bits, against its 8600 Small units per block."""

from collections.abc import Iterator

import params
from sunzi.bench import Figure
from sunzi.bench._dghv import measure_aes, unit_seconds


def measure() -> Iterator[Figure]:
    unit = unit_seconds(params.SMALL.gamma)
    run = measure_aes(params.choose(52, "paper", memory="16GB").parameters)
    yield Figure("per block", run.per_block / unit, "Small units", 8600, 200)
    yield Figure("per block, against Table 2", run.per_block, "s", 72)
    yield from run.figures()
