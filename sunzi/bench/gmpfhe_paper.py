"""The same two-party CKKS keys by the paper's method, as the baseline for the default's."""

from collections.abc import Iterator

from sunzi.bench import Figure
from sunzi.bench._gmpfhe import key_generation


def measure() -> Iterator[Figure]:
    ours, paper = key_generation(), key_generation(method="paper")
    what = "own noise, against noise sampled in the MPC"
    yield Figure(f"{what}: bytes", ours.bytes_sent / 1e6, "MB", paper.bytes_sent / 1e6, target=10)
    yield Figure(f"{what}: time", ours.seconds, "s", paper.seconds, target=5.25)
    yield Figure(f"{what}: CPU time of both", ours.cpu_seconds, "s", paper.cpu_seconds)
