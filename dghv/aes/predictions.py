"""The time and the memory of a run of AES, before its key is made."""

from dataclasses import replace
from functools import lru_cache

from dghv import cost, noise
from dghv.aes.blocks import Layout
from dghv.aes.circuits import ROUNDS
from dghv.parameters import Parameters
from dghv.planning import Plan, plan
from sunzi_core.machine import job_count

_SERIAL = 0.06  # the share of the work that further threads do not shorten


def without_public_encryption(parameters: Parameters) -> Parameters:
    """A run encrypts under the secret key, so its key leaves out the x_i: about half of it."""
    return replace(parameters, tau=0)


@lru_cache(maxsize=16)
def plans(parameters: Parameters, layout: Layout) -> list[Plan]:
    """The ten rounds, with their recryptions placed."""
    fresh, rounds = noise.secret_encryption(parameters), []
    bounds = [fresh] * layout.round(1).input_count
    for number in range(1, ROUNDS + 1):
        rounds.append(plan(layout.round(number), parameters, [b + fresh for b in bounds]))
        bounds = list(rounds[-1].output_bounds)
    return rounds
