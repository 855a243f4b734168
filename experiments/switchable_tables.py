"""Rebuild the SHE columns of Table 3, and Table 5, of Lim, Tople, Saxena and Chang. Times in ms.

    sage -python experiments/switchable_tables.py [3] [5]

The modulus has the paper's 1024 bits, which is insecure. The paper does not state the latency
between its clouds: 80 ms each way fits the 4483 ms that it reports for 26 round trips.
"""

import sys
from functools import partial
from statistics import mean
from timeit import timeit
from typing import Any

from tabulate import tabulate

import switchable
from sunzi.bench._switchable_runs import BITS, Application, matrix, polynomial, run
from switchable import Number, SecretKey, Server, printed
from switchable.scheme import Encoding, add_up

MODULUS_BITS = 1024
DELAY = 0.08
ENCODINGS: tuple[Encoding, ...] = ("paper", "split")

# By size or degree: on one machine, on a LAN, and between Amazon and Rackspace.
MATRIX = {2: (41, 116, 340), 5: (622, 1825, 4563), 10: (4973, 14959, 38324)}
NAIVE = {6: (23, 49.94, 303), 13: (50, 141.45, 339), 26: (101, 284.53, 424)}
HORNER = {6: (26, 66.77, 1021), 13: (57, 244.96, 2244), 26: (115, 321.84, 4483)}


def stepwise(server: Server, inputs: list[Number]) -> list[Number]:
    """Horner's rule with a switch after each step, as in the paper, which the planner avoids."""
    x, *coefficients, value = inputs
    for c in reversed(coefficients):
        [value] = server.evaluate([value * x + c])
    return [value]


def table_3(secret: SecretKey) -> str:
    cases: list[tuple[str, Application, Any, tuple[float, ...]]]
    cases = [(f"Matrix, size {k}", matrix(k), None, paper) for k, paper in MATRIX.items()]
    rows = []
    for name, method, job, figures in (
        ("Naive", switchable.polynomial, None, NAIVE),
        ("Horner", switchable.horner, None, HORNER),
        ("Horner stepwise", switchable.horner, stepwise, HORNER),
    ):
        cases += [(f"{name}, degree {d}", polynomial(d, method), job, figures[d]) for d in figures]
    for name, application, job, paper in cases:
        row: list[object] = [name, *paper]
        for encoding in ENCODINGS:
            near, far = (run(secret, application, encoding, delay, job) for delay in (0, DELAY))
            row += [1000 * near.seconds, 1000 * far.seconds, near.round_trips]
        rows.append(row)
    ours = [f"{e} encoding\n{what}" for e in ENCODINGS for what in ("no delay", "delay", "trips")]
    headers = ["", "reported\none machine", "reported\nLAN", "reported\nclouds", *ours]
    return tabulate(rows, headers, floatfmt=".0f")


def table_5(secret: SecretKey) -> str:
    switch = Application(list, inputs=1, switches=1)
    switches = [
        1000 * mean(run(secret, switch, encoding, delay).seconds for _ in range(10))
        for encoding in ENCODINGS
        for delay in (0, DELAY)
    ]
    key = secret.public
    a = switchable.encrypt(key, 3, "add", bits=BITS)
    assert isinstance(a, switchable.AddCiphertext)
    c1, c2 = printed.encrypt_mul(printed.keygen(key.add), 3)
    rows: list[list[object]] = [["MulToAdd", 11, *switches]]
    for name, paper, job, number in (
        ("KeyGen", 66, partial(switchable.keygen, MODULUS_BITS, insecure=True), 10),
        ("Pai. Mul", 2, partial(add_up, key, [(a.value, c1)]), 100),
        ("AddToMul", 5, partial(switchable.add_to_mul, a), 100),
        ("Pai. Add", 0.003, lambda: a.value * a.value % key.add.n_squared, 10_000),
        ("ElG. Mul", 0.002, lambda: (c1 * c2 % key.n, c2 * c1 % key.n), 10_000),
    ):
        rows.append([name, paper, 1000 * timeit(job, number=number) / number])
    headers = ["", "reported", "ours", "with delay", "split input", "with delay"]
    return tabulate(rows, headers, floatfmt=".3g")


if __name__ == "__main__":
    tables = {"3": table_3, "5": table_5}
    if unknown := set(sys.argv[1:]) - set(tables):
        sys.exit(f"there is no table {min(unknown)}: choose from 3 and 5")
    for number in sys.argv[1:] or tables:
        print(f"Table {number}\n{tables[number](switchable.keygen(MODULUS_BITS, insecure=True))}\n")
