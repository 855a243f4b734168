"""The operations of Table 1 at Small and Medium, on every core, beside the paper's seconds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from gmpy2 import mpz

import dghv
from dghv.fast.matrices import expand
from params import MEDIUM, SMALL
from sunzi.bench import Figure, median_seconds
from sunzi_core import sage
from sunzi_core.progress import timed

LONG = True

_BATCH = 16


def measure() -> Iterator[Figure]:
    sage.ZZ(0)  # loading Sage is no part of KeyGen
    yield from _row("Small", SMALL, 1.74, [0.23, 0.02, 0.08, 1.10])
    yield from _row("Medium", MEDIUM, 73, [3.67, 0.45, 1.60, 11.9])


def _row(
    name: str, parameters: dghv.Parameters, keygen: float, paper: Sequence[float]
) -> Iterator[Figure]:
    seconds: dict[str, float] = {}
    with timed(seconds, "keygen"):
        public, secret = dghv.keygen(parameters)
    yield Figure(f"KeyGen, {name}", seconds["keygen"], "s", keygen)
    batch = public.encrypt_many([1] * _BATCH)
    values = [mpz(c.value) for c in batch]
    operations: dict[str, Callable[[int], object]] = {
        "Encrypt": lambda count: public.encrypt_many([1] * count),
        "Decrypt": lambda count: secret.decrypt_many(batch[:count]),
        "Expand": lambda count: expand(values[:count], public.hint),
        "Recrypt": lambda count: public.recrypt_many(batch[:count]),
    }
    for (operation, job), baseline in zip(operations.items(), paper, strict=True):
        for count, how in ((1, "alone"), (_BATCH, f"in a batch of {_BATCH}")):
            each = median_seconds(partial(job, count), 3 if count == 1 else 1) / count
            yield Figure(f"{operation} {how}, {name}", each, "s", baseline)
