"""Threshold decryption (Sections 5.1 and 5.2), in which the noise is never opened.

For a ciphertext (c0, c1), the value c0 + c1·s is the plaintext plus noise, and whoever sees it
exactly can solve for s. So CKKS buries it under a flood, and BGV reduces it inside the MPC.
"""

import math
from typing import Any

import numpy as np

from gmpfhe import mpc, ntt
from gmpfhe.keys import KeyShare
from gmpfhe.mpc import Party, Residues
from gmpfhe.mpc.rings import Array
from sunzi_core import container, seal
from sunzi_core.errors import InputError, KeyMismatchError, NoiseError
from sunzi_core.integers import in_range
from sunzi_core.randomness import Random

_DIGIT_BITS = 12


def decrypt(
    party: Party,
    share: KeyShare,
    ciphertext: Any,
    *,
    error: float | None = None,
    receiver: int | None = None,
) -> Array | None:
    """The slots of a SEAL ciphertext that every party holds: for all, or for `receiver` alone.

    CKKS needs `error`, a bound on the root mean square of the slots' error, to size its flood:
    see `rehearse`. Each new ciphertext then spends one of the key's budget of decryptions.

    >>> from gmpfhe import Parameters, generate_keys, simulate
    >>> shares = simulate(lambda party: generate_keys(party, Parameters.bgv(0)), 2).results
    >>> c = shares[0].public.encrypt([5, -7])
    >>> simulate(lambda party: decrypt(party, shares[party.index], c)[:3].tolist(), 2).results
    [[5, -7, 0], [5, -7, 0]]
    """
    keys, parameters = share.public, share.public.parameters
    check_request(party, share, error, receiver)
    if ciphertext.size() != 2 or not ciphertext.is_ntt_form():
        raise InputError("a ciphertext must be relinearised, and in NTT form, to be decrypted")
    if keys.context.get_context_data(ciphertext.parms_id()) is None:
        raise KeyMismatchError("the ciphertext was made under other parameters")
    data, ring = (
        ciphertext.to_string(),
        Residues(parameters.primes[: ciphertext.coeff_modulus_size()]),
    )
    receiver = None if receiver is None else int(receiver)
    party.agree(key=keys.fingerprint, ciphertext=container.fingerprint(data), receiver=receiver)
    c0, c1 = ntt.residues_of(data, (2, len(ring), parameters.degree))
    noisy = ring.add(party.constant(c0), ring.multiply(c1, share.secret[: len(ring)]))

    def reveal(ring: Residues, shares: Array) -> Array | None:
        return (
            party.open(ring, shares) if receiver is None else party.gather(ring, shares, receiver)
        )

    if parameters.scheme == "bgv":
        plain = Residues([parameters.plain_modulus])
        opened = reveal(plain, mpc.lift(party, ntt.to_coefficients(ring, noisy), ring, plain))
        if opened is None:
            return None
        undo = plain.reduce(pow(seal.correction_factor(data), -1, plain.modulus))
        return keys.encoder.decode(seal.plaintext(plain.multiply(opened, undo)[0], keys.context))

    assert error is not None
    scale = ciphertext.scale()
    # No ciphertext has less noise than a new one, whatever the caller claims.
    least = parameters.fresh_error(party.size) * 2**parameters.scale_bits
    sigma = parameters.flood(max(error * scale, least))
    if 32 * sigma * math.sqrt(party.size) > ring.modulus:
        raise NoiseError("the flood for this error does not fit the ciphertext's modulus")
    # Our share depends on c1 alone, so a ciphertext with another c0 is a repeat too.
    digest = container.fingerprint(c1.tobytes())
    seed, sigma = share.ledger.spend(digest, sigma, parameters.decryptions, party.rng)
    flood = ntt.to_values(ring, wide_gaussian(Random(seed), ring, parameters.degree, sigma))
    if (opened := reveal(ring, ring.add(noisy, flood))) is None:
        return None
    if 3 * abs(ring.centred(ntt.to_coefficients(ring, opened))).max() > ring.modulus:
        raise NoiseError("the result has outgrown the modulus, or the key is another one")
    plaintext = seal.plaintext(opened, keys.context, ntt_level=ciphertext.parms_id())
    return keys.encoder.decode(plaintext) / scale


def check_request(party: Party, share: KeyShare, error: float | None, receiver: int | None) -> None:
    """Refuse what `decrypt` would refuse whatever the ciphertext."""
    keys = share.public
    if party.size != keys.parties:
        raise InputError(f"the key has {keys.parties} shares, and {party.size} parties are here")
    if party.index != share.index:
        raise KeyMismatchError(f"party {party.index} was given the share of party {share.index}")
    if receiver is not None:
        in_range(receiver, 0, party.size - 1, "the receiver")
    if keys.parameters.scheme == "ckks" and (error is None or not 0 <= error < math.inf):
        raise InputError("CKKS needs a bound on the ciphertext's error: gmpfhe.rehearse finds one")


def wide_gaussian(rng: Random, ring: Residues, count: int, sigma: float) -> Array:
    """Gaussian integers with a standard deviation of at least σ, and at most 0.1% more.

    One float would leave the low bits of a wide value empty, and the noise would show there. So
    each digit is a Gaussian of its own, wide enough to fill the gaps between those of the next.
    """
    digits = max(math.ceil(math.log2(sigma) / _DIGIT_BITS) - 2, 0)
    total, base = np.zeros((len(ring), count), np.int64), ring.reduce(2**_DIGIT_BITS)
    for width in [sigma / 2 ** (_DIGIT_BITS * digits)] + [4 * 2**_DIGIT_BITS] * digits:
        u, v = (np.frombuffer(rng.bytes(16 * count), "<u8").reshape(2, count) + 0.5) / 2**64
        normal = np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)  # Box and Muller
        digit = ring.reduce(np.rint(width * normal).astype(np.int64))
        total = ring.add(ring.multiply(total, base), digit)
    return total
