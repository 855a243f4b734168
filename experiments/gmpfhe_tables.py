"""Tables 2 to 6 of the GMPFHE paper, between local processes over loopback.

    sage -python experiments/gmpfhe_tables.py [--tables T ...] [--parties N ...] [--delay MS]

All the parties share this machine's cores, where the paper gave each a machine. As there, traffic
is that of one party (the mean), and the base transfers are left out of Tables 2 to 4.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tabulate import tabulate

import gmpfhe
from gmpfhe import Party, cnn, mpc, ntt
from gmpfhe.mpc import sampling
from gmpfhe.mpc.rings import Array
from sunzi.bench import median_seconds
from sunzi.bench._gmpfhe import PARAMETERS, key_generation
from sunzi_core.randomness import SYSTEM

FIELD = mpc.Residues([2**61 - 1])  # the paper's has 64 bits
UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "KB": 1e3, "MB": 1e6}

# For 2, 4, 8 and 16 parties: the time on the paper's LAN, and the traffic. Its "634" in Table 3 and
# "1124" in Table 4 are read as 63.4 and 112.4, in line with their neighbours.
PAPER: dict[str, Any] = {
    "Gaussian value": ([1.62, 2.45, 5.19, 11.0], [10.97, 32.92, 76.82, 164.6]),
    "weight 64 of 23040": ([42, 63.4, 212, 473], [263, 788, 1839, 3939]),
    "weight 64 of 46080": ([90, 132, 515, 1008], [562, 1688, 3938, 8438]),
    "Z_2 to Z_q, by_polynomial": ([222, 574, 1316, 2834], [5.2, 20.6, 56.6, 134]),
    "Z_3 to Z_q, by_polynomial": ([123, 351, 863, 1947], [3.18, 12.7, 35.0, 82.7]),
    "Z_q to bits": ([549, 1067, 2258, 7600], [11.26, 45, 112.4, 292.8]),
    "KeyGen": ([525, 1207, 2545, 5410], [8700, 33000, 88000, 206000]),
    "Dec": ([40, 40, None, 870], [128, 384, 896, 1920]),
    "Enc": ([209] * 4, [None] * 4),
    "Eval": ([1007] * 4, [None] * 4),
    "public key": ([None] * 4, [2] * 4),
    "relinearisation key": ([None] * 4, [18] * 4),
}

Row = tuple[str, float | None, str, float | None, str]  # a name; seconds and bytes, with units


def cost(job: Callable[[Party], Any], parties: int, delay: float, count: int = 1) -> list[float]:
    """The seconds, and one party's bytes, for each of the `count` things that a job makes."""

    def play(party: Party) -> tuple[float, int]:
        mpc.ternary(party, FIELD, 1)  # for the base transfers
        party.coins()  # so that all start together
        traffic = next(iter(party.channels.values())).traffic
        start, before = time.perf_counter(), traffic.bytes_sent
        job(party)
        return time.perf_counter() - start, traffic.bytes_sent - before

    run = gmpfhe.simulate(play, parties, processes=True, timeout=900, delay=delay)
    seconds, sent = zip(*run.results, strict=True)
    return [max(seconds) / count, sum(sent) / parties / count]


def table2(parties: int, delay: float) -> Iterator[Row]:
    count = 32768 // parties
    seconds, sent = cost(partial(sampling.gaussian_bits, count=count), parties, delay, count)
    yield "Gaussian value", seconds, "ms", sent, "KB"


def table3(parties: int, delay: float) -> Iterator[Row]:
    for count in (23040, 46080):
        job = partial(sampling.fixed_weight_bits, count=count, weight=64)
        seconds, sent = cost(job, parties, delay)
        yield f"weight 64 of {count}", seconds, "s", sent, "MB"


def table4(parties: int, delay: float) -> Iterator[Row]:
    count = 32768 // parties

    def shares(q: int) -> Array:
        return mpc.Residues([q]).random(SYSTEM, 1, count)[0]

    jobs = {
        f"Z_{p} to Z_q, {convert.__name__}": partial(convert, shares=shares(p), p=p, ring=FIELD)
        for convert in (mpc.by_polynomial, mpc.by_rotation)
        for p in (2, 3)
    }
    jobs["Z_q to bits"] = partial(mpc.to_bits, shares=shares(FIELD.modulus), q=FIELD.modulus)
    for name, job in jobs.items():
        seconds, sent = cost(job, parties, delay, count)
        yield name, seconds, "µs", sent, "KB"
    share = PARAMETERS.ring.random(SYSTEM, len(PARAMETERS.primes), PARAMETERS.degree)
    seconds = median_seconds(lambda: ntt.to_values(PARAMETERS.ring, share)) / len(share)
    yield "NTT of degree 16384, one prime", seconds, "ms", None, ""


def tables5and6(parties: int, delay: float) -> Iterator[Row]:
    run = key_generation(parties, delay)
    yield "KeyGen", run.seconds, "s", run.bytes_sent / parties, "MB"
    for name, data in zip(("public key", "relinearisation key"), run.results[0].data, strict=False):
        yield name, None, "", len(data), "MB"
    yield from online(parties, delay)


def online(parties: int, delay: float) -> Iterator[Row]:
    """The paper's network at its own size, 28 x 28, on one batch of 8 images."""
    network, parameters = cnn.Network(side=28), cnn.parameters()
    model = [(np.full(shape, 0.01), np.ones(shape[0])) for shape in network.shapes]
    packed = [
        network.pack_model(model, parameters),
        network.pack_images(np.ones((8, 28, 28)), parameters),
    ]
    with TemporaryDirectory() as folder:

        def keygen(party: Party) -> None:
            share = gmpfhe.generate_keys(party, parameters, rotations=network.rotations(parameters))
            share.save(Path(folder, str(party.index)))

        gmpfhe.simulate(keygen, parties, processes=True, timeout=900)
        keys = gmpfhe.PublicKeys.load(Path(folder, "0", "public.key"))
        inputs = [list(map(keys.encrypt, vectors)) for vectors in packed]
        [scores] = network.evaluate(keys, inputs)
        yield "Enc", median_seconds(lambda: list(map(keys.encrypt, packed[1])), 3), "ms", None, ""
        yield (
            "Eval",
            median_seconds(lambda: list(network.evaluate(keys, inputs)), 3),
            "ms",
            None,
            "",
        )
        shares = [gmpfhe.KeyShare.load(Path(folder, str(i))) for i in range(parties)]

        def decrypt(party: Party) -> None:
            gmpfhe.decrypt(party, shares[party.index], scores, error=1e-11)

        seconds, sent = cost(decrypt, parties, delay)
        yield "Dec", seconds, "ms", sent, "KB"


def main() -> None:
    tables = {2: table2, 3: table3, 4: table4, 5: tables5and6, 6: tables5and6}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tables", type=int, nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--parties", type=int, nargs="+", choices=(2, 4, 8, 16), default=[2, 4])
    parser.add_argument("--delay", type=float, default=0, help="one way, in ms: the WAN's is 10")
    arguments = parser.parse_args()
    for table in dict.fromkeys(tables[number] for number in arguments.tables):
        rows = []
        for parties in arguments.parties:
            for name, seconds, time_unit, size, size_unit in table(parties, arguments.delay / 1000):
                published = [
                    row[parties.bit_length() - 2] for row in PAPER.get(name, [[None] * 4] * 2)
                ]
                ours = [seconds and seconds / UNITS[time_unit], size and size / UNITS[size_unit]]
                rows.append(
                    [
                        name,
                        parties,
                        ours[0],
                        published[0],
                        time_unit,
                        ours[1],
                        published[1],
                        size_unit,
                    ]
                )
        headers = ["", "Parties", "Time", "The paper", "", "Bytes", "The paper", ""]
        print(tabulate(rows, headers, "github", floatfmt=".4g"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
