"""Table 3 of the XCMP paper: one comparison, by XCMP and by DGK.

    sage -python experiments/xcmp_table3.py [--repeat N]

Everything here has 128 bits of security; the paper's 12-bit rows claim 80. DGK is interactive and
needs one input in the clear, so its column is a whole run of both parties, encryption included.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from tabulate import tabulate

import dgk
import xcmp
from sunzi.bench import median_seconds
from sunzi_core.channels import run_pair
from xcmp import printed

# In ms: ENC, EVAL of two ciphertexts and of one, DEC; then the sum for DGK over a finite field.
PAPER = {
    12: {"HElib": (2.93, 13.07, 2.28, 1.68, 97.73), "SEAL": (6.97, None, 1.00, 0.60, 97.73)},
    13: {"HElib": (6.17, 28.22, 4.68, 3.65, 1398.43), "SEAL": (16.54, None, 4.04, 2.20, 1398.43)},
}
A, B = 3000, 1234


def xcmp_jobs(
    keys: tuple[xcmp.PublicKey, xcmp.SecretKey], encrypt: Any, greater: Any, decrypt: Any
) -> list[Callable[[], Any]]:
    """The four timed steps of one version of XCMP."""
    public, secret = keys
    a, b = encrypt(public, A), encrypt(public, B)
    outputs = [greater(public, a, second) for second in (b, B)]
    assert [decrypt(secret, output) for output in outputs] == [A > B] * 2
    return [
        partial(encrypt, public, A),
        partial(greater, public, a, b),
        partial(greater, public, a, B),
        partial(decrypt, secret, outputs[0]),
    ]


def released_greater(key: xcmp.PublicKey, a: xcmp.Number, b: xcmp.Number | int) -> xcmp.Reply:
    return xcmp.release(xcmp.greater(key, a, b))


def dgk_compare(keys: dgk.SecretKeys, bits: int) -> None:
    run = run_pair(
        lambda channel: dgk.compare_raw_client(channel, keys.public, [A], bits=bits),
        lambda channel: dgk.compare_raw_server(channel, keys, [B], bits=bits),
    )
    assert keys.result.decrypt(run.results[0]) == [A <= B]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeat", type=int, default=100, help="runs to take the median of")
    repeat = parser.parse_args().repeat
    rows: list[list[Any]] = []
    for bits, published in PAPER.items():
        rows += [[bits, f"the paper, {name}", *times] for name, times in published.items()]
        keys = xcmp.generate_keys(xcmp.Parameters.choose(bits, largest=1))
        as_printed = xcmp_jobs(keys, printed.encrypt, printed.greater, printed.decrypt)
        ours = xcmp_jobs(keys, xcmp.encrypt, released_greater, xcmp.decrypt)
        ours.append(partial(dgk_compare, dgk.generate_keys(bits, slots=1), bits))
        for name, jobs in (("as printed", as_printed), ("sunzi", ours)):
            times = [1000 * median_seconds(job, repeat) for job in jobs]
            rows.append([bits, f"{name}, m = {keys[0].parameters.degree}", *times])
    headers = ["Bits", "Times in ms", "ENC", "EVAL, two", "EVAL, one", "DEC", "DGK, in all"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
