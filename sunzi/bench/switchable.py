"""Switchable HE at 2048 bits, against the paper's exponentiations in gmpy2, and its key generation.

Ours is the wall time of two clouds in two processes, with their planning, tables and messages.
The baseline has no messages, and its clouds never work at the same time.
"""

from collections.abc import Iterator
from statistics import median

import switchable
from sunzi.bench import Figure, median_seconds
from sunzi.bench._switchable_runs import matrix, polynomial, printed_switch_seconds, run
from switchable.scheme import Encoding

BITS = 2048


def measure() -> Iterator[Figure]:
    secret = switchable.keygen(BITS)
    for name, application, paper_target, repeat in (
        ("10×10 matrix product", matrix(10), 4, 1),
        ("degree 26, naive", polynomial(26, switchable.polynomial), 2, 5),
        ("degree 26, Horner", polynomial(26, switchable.horner), 2, 5),
    ):
        targets: dict[Encoding, int] = {"paper": paper_target, "split": 1}
        for encoding, target in targets.items():
            baseline = application.switches * printed_switch_seconds(secret)
            runs = [run(secret, application, encoding) for _ in range(repeat)]
            what = f"{name}, {encoding} encoding"
            yield Figure(what, median(r.seconds for r in runs), "s", baseline, target)
            yield Figure(f"{what}, CPU", median(r.cpu_seconds for r in runs), "s", baseline)
    seconds = median_seconds(lambda: switchable.keygen(3072), repeat=9)
    yield Figure("median key generation at 3072 bits, against a limit", seconds, "s", 30, 1)
