"""Multiparty AES on levelled GHS, as in Table 8 of the GMPFHE paper. INSECURE: a toy ring.

    sage -python experiments/gmpfhe_aes.py [--parties N]

Each party holds a share of the AES key, and party 0 holds 16 blocks.
"""

import argparse

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from tabulate import tabulate

from gmpfhe import Party, ghs, simulate
from sunzi_core.progress import timed
from sunzi_core.randomness import SYSTEM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--parties", type=int, default=2)
    count = parser.parse_args().parties
    keys, blocks = [SYSTEM.bytes(16) for _ in range(count)], SYSTEM.bytes(256)

    def play(party: Party) -> tuple[bytes, dict[str, float]]:
        seconds: dict[str, float] = {}
        with timed(seconds, "KeyGen"):
            share = ghs.generate_keys(party, ghs.AES_DEPTH, insecure=True)
        with timed(seconds, "Enc, Eval and Dec"):
            own = blocks if party.index == 0 else bytes(len(blocks))
            return ghs.encrypt_blocks(party, share, keys[party.index], own), seconds

    run = simulate(play, count, processes=True, timeout=600)
    key = bytes(np.bitwise_xor.reduce([list(share) for share in keys]).tolist())
    expected = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(blocks)
    assert all(result == expected for result, _ in run.results)
    print(f"INSECURE ring of degree 128. {count} parties, 16 blocks, all equal to AES-128's.")
    print(tabulate(run.results[0][1].items(), ["Step", "Seconds"], "github", floatfmt=".1f"))
    print(f"{run.bytes_sent / 1e6:.1f} MB sent in all, in {run.rounds} rounds")


if __name__ == "__main__":
    main()
