"""Rebuild Tables 1 to 4 of Volkhov's thesis. Each cell is ours, then the thesis's in brackets.

    sage -python experiments/dgk_tables.py [1] [2] [3] [4]

Tables 2 to 4 use its 1024-bit keys, which are insecure. It measured on an Intel i5-7200U.
"""

import sys
import timeit
from collections.abc import Callable, Sequence
from functools import cache

from tabulate import tabulate

import dgk
from dgk.packed import PackedSecretKey
from sunzi.bench._dgk_runs import argmax, compare
from sunzi_core import paillier
from sunzi_core.randomness import SYSTEM

DELAY = 0.04

TABLE_1 = {
    ("GM", 512): (2.76, 7.8, 1.92, 1.12),
    ("GM", 1024): (5.27, 26.2, 3.33, 2.27),
    ("GM", 2048): (9.85, 64.6, 7.01, 4.42),
    ("Paillier", 512): (351.3, 177.1, 3.15, 169.9),
    ("Paillier", 1024): (2182, 1096.3, 6.99, 1100.9),
    ("Paillier", 2048): (15553, 7831.3, 18.92, 7762.7),
    ("DGK", 512): (52.5, 106.75, 2.18, 8.48),
    ("DGK", 1024): (129.5, 291.69, 3.21, 12.71),
    ("DGK", 2048): (438.2, 692.54, 6.83, 26.39),
}
TABLE_2 = {  # by slots: with one in use, and with all
    1: ((146.9, 3.85, 13.03, 68.99), (146.9, 3.85, 13.03, 68.99)),
    8: ((171.4, 3.92, 31.57, 81.76), (26.93, 0.49, 9.54, 79.46)),
    16: ((188.6, 3.98, 56.00, 100.7), (18.4, 0.24, 9.16, 99.9)),
    32: ((234.6, 3.95, 98.28, 138.7), (15.5, 0.12, 9.02, 149.5)),
}
TABLE_3 = {  # by protocol, PAHE1, PAHE2 and delay
    ("raw", "dgk", "gm", 0): (22.4, 33.1, 13.7, 45.4, 15.3),
    ("raw", "dgk", "dgk", 0): (23.4, 33.9, 13.4, 46.4, 15.2),
    ("raw", "dgk", "gm", DELAY): (185, 213, 40.0, 260, 29.2),
    ("raw", "dgk", "dgk", DELAY): (190, 242, 45.8, 292, 29.5),
    ("raw", "paillier", "gm", 0): (410, 423, 419, 402, 388),
    ("encrypted", "dgk", "gm", 0): (27.0, 37.4, 17.1, 50.7, 18.8),
    ("encrypted", "dgk", "dgk", 0): (27.0, 37.8, 17.0, 52.3, 18.7),
    ("encrypted", "dgk", "gm", DELAY): (210, 222, 48.4, 234, 34.8),
    ("encrypted", "dgk", "dgk", DELAY): (232, 246, 58.5, 285, 35.0),
}
TABLE_4 = {  # by method, PAHE2, rows at once and delay
    ("linear", "gm", 1, 0): (342, 725, 1506),
    ("linear", "gm", 8, 0): (177, 378, 787),
    ("linear", "gm", 16, 0): (181, 389, 806),
    ("linear", "dgk", 1, 0): (361, 745, 1540),
    ("linear", "dgk", 8, 0): (177, 388, 788),
    ("linear", "dgk", 16, 0): (182, 390, 806),
    ("linear", "gm", 1, DELAY): (2106, 4476, 9219),
    ("linear", "gm", 8, DELAY): (400, 863, 1795),
    ("linear", "gm", 16, DELAY): (338, 747, 1542),
    ("log", "gm", 1, 0): (218, 464, 1016),
    ("log", "dgk", 1, 0): (219, 463, 1057),
    ("log", "gm", 1, DELAY): (1025, 1679, 2601),
}


def beside(ours: Sequence[float], theirs: Sequence[float]) -> list[str]:
    return [f"{float(f'{a:.3g}'):g} ({b:g})" for a, b in zip(ours, theirs, strict=True)]


def dgk_key(bits: int, slots: int) -> dgk.SecretKey:
    return dgk.keygen(dgk.Parameters.choose(64, slots, modulus_bits=bits, insecure=True))


def operations(
    secret: PackedSecretKey, used: int, read: Callable[[dgk.Vector], object]
) -> list[float]:
    """Microseconds a slot to encrypt, add, multiply and read. Building tables is included."""
    key, repeats = secret.public, 200
    values = [SYSTEM.below(modulus) for modulus in key.moduli(used)]
    x = key.encrypt(values)
    jobs = (lambda: key.encrypt(values), lambda: x + x, lambda: x * values, lambda: read(x))
    return [1e6 * timeit.timeit(job, number=repeats) / repeats / used for job in jobs]


def table_1() -> str:
    keygens: dict[str, Callable[[int], PackedSecretKey]] = {
        "GM": lambda bits: dgk.gm_keygen(bits, insecure=True),
        "Paillier": lambda bits: dgk.PaillierSecretKey(paillier.keygen(bits, insecure=True)),
        "DGK": lambda bits: dgk_key(bits, 1),
    }
    rows = []
    for (scheme, bits), theirs in TABLE_1.items():
        secret = keygens[scheme](bits)
        encrypt, add, multiply, decrypt = operations(secret, 1, secret.decrypt)
        rows.append([scheme, bits, *beside([encrypt, decrypt, add, multiply], theirs)])
    return tabulate(rows, ["µs", "bits", "encrypt", "decrypt", "add", "multiply"])


def table_2() -> str:
    rows = []
    for slots, published in TABLE_2.items():
        secret = dgk_key(1024, slots)
        for used, theirs in dict(zip((1, slots), published, strict=True)).items():
            rows.append([slots, used, *beside(operations(secret, used, secret.is_zero), theirs)])
    return tabulate(rows, ["µs a slot: slots", "used", "encrypt", "add", "multiply", "is zero"])


@cache
def keys(bitwise: str, result: str, slots: int) -> dgk.SecretKeys:
    return dgk.generate_keys(
        64, slots, bitwise=bitwise, result=result, modulus_bits=1024, insecure=True
    )


def table_3() -> str:
    shapes, rows = [(1, 1), (8, 1), (8, 8), (16, 1), (16, 16)], []
    for (protocol, bitwise, result, delay), theirs in TABLE_3.items():
        ours = [
            1000
            * compare(keys(bitwise, result, k), r, raw=protocol == "raw", delay=delay).seconds
            / r
            for k, r in shapes
        ]
        rows.append([protocol, f"{bitwise}, {result}", 1000 * delay, *beside(ours, theirs)])
    return tabulate(rows, ["ms a row", "schemes", "delay", *(f"k={k}, r={r}" for k, r in shapes)])


def table_4() -> str:
    sizes, rows = (8, 16, 32), []
    for (method, result, k, delay), theirs in TABLE_4.items():
        secret = keys("dgk", result, 16 if method == "log" else k)
        ours = [1000 * argmax(secret, k, m, method=method, delay=delay).seconds / k for m in sizes]
        rows.append([method, f"dgk, {result}", k, 1000 * delay, *beside(ours, theirs)])
    return tabulate(rows, ["ms a row", "schemes", "rows", "delay", *(f"m={m}" for m in sizes)])


if __name__ == "__main__":
    tables = {"1": table_1, "2": table_2, "3": table_3, "4": table_4}
    if not set(sys.argv[1:]) <= set(tables):
        sys.exit(__doc__)
    for name in sys.argv[1:] or tables:
        print(f"Table {name}\n{tables[name]()}\n", flush=True)
