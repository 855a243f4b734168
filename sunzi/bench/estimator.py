"""The slowest estimate and the slowest choice, each against its limit."""

from collections.abc import Iterator
from functools import partial

import params
from params.published import PUBLISHED
from sunzi.bench import Figure, median_seconds


def measure() -> Iterator[Figure]:
    seconds = max(median_seconds(partial(params.estimate, name), 1) for name in PUBLISHED)
    yield Figure("the slowest estimate of a published set", seconds, "s", 0.1, 1)
    choices = [partial(params.choose, level) for level in (16, 42, 72, 128, 256)]
    choices += [partial(params.choose, 72, memory="100GB"), partial(params.choose_dgk, 256)]
    seconds = max(median_seconds(choice, 1) for choice in choices)
    yield Figure("the slowest choice, from 16 to 256 bits", seconds, "s", 2, 1)
