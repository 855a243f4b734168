"""What the GMPFHE benchmarks and experiments share."""

from typing import Any

import gmpfhe
from sunzi_core.channels import Run

# Nine primes, as in the paper, but within the 438 bits that the standard allows at N = 16384.
PARAMETERS = gmpfhe.Parameters.ckks(depth=7, scale_bits=45, integer_bits=12)


def key_generation(parties: int = 2, delay: float = 0, **options: Any) -> Run:
    """One run, between processes over loopback. Party 0's result is its public keys."""

    def play(party: gmpfhe.Party) -> gmpfhe.PublicKeys | None:
        keys = gmpfhe.generate_keys(party, PARAMETERS, **options).public
        return keys if party.index == 0 else None

    return gmpfhe.simulate(play, parties, processes=True, timeout=900, delay=delay)
