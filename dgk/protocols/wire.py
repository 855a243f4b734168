"""Ciphertexts on a channel. What arrives is checked, and a fault is laid at the peer's door."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gmpy2
from gmpy2 import mpz

from dgk.packed import PackedPublicKey, Vector, chunks
from sunzi_core import paillier
from sunzi_core.channels import Channel
from sunzi_core.errors import InputError
from sunzi_core.randomness import Random

MAX_COUNT = 1 << 24
_SPARE_BITS = 32  # left empty in a Paillier plaintext, so that garbage shows


@contextmanager
def blaming(channel: Channel) -> Iterator[None]:
    """Around the checking or decryption of what the peer sent."""
    try:
        yield
    except InputError:
        raise channel.malformed("a malformed ciphertext") from None


def announced(channel: Channel, news: dict[str, Any], name: str, least: int = 0) -> int:
    """A count that the peer gave in `Channel.agree`."""
    count = news.get(name)
    if type(count) is not int or not least <= count <= MAX_COUNT:
        raise channel.malformed(f"a number of {name} that is not between {least} and {MAX_COUNT}")
    return count


def send(channel: Channel, label: str, key: PackedPublicKey, ciphertexts: Sequence[mpz]) -> None:
    channel.send_integers(label, ciphertexts, key.modulus)


def receive(channel: Channel, label: str, key: PackedPublicKey, count: int) -> list[mpz]:
    ciphertexts = channel.receive_integers(label, count, key.modulus)
    with blaming(channel):
        key.check(ciphertexts)
    return ciphertexts


def send_vector(channel: Channel, label: str, vector: Vector) -> None:
    """Send a vector that is newly encrypted or re-randomised."""
    send(channel, label, vector.key, vector.ciphertexts)


def receive_vector(channel: Channel, label: str, key: PackedPublicKey, length: int) -> Vector:
    """A vector that is newly encrypted, or that is only to be decrypted."""
    ciphertexts = receive(channel, label, key, -(-length // key.slots))
    return Vector(key, tuple(ciphertexts), length, key.packing.fresh_bound)


def _fields(key: paillier.PublicKey, width: int) -> int:
    return max(1, (key.n.bit_length() - _SPARE_BITS) // width)


def send_sums(
    channel: Channel,
    key: paillier.PublicKey,
    terms: Sequence[tuple[mpz, int]],
    width: int,
    rng: Random,
) -> None:
    """Show the server each ciphertext's plaintext plus its mask, a sum below 2^width.

    The sums lie side by side in as few ciphertexts as hold them, and so share the costs of
    re-randomising and decrypting.
    """
    ciphertexts = []
    for chunk in chunks(terms, _fields(key, width)):
        packed, masks = chunk[-1]
        for ciphertext, mask in reversed(chunk[:-1]):
            packed = gmpy2.powmod(packed, 1 << width, key.n_squared) * ciphertext
            masks = (masks << width) + mask
        ciphertexts.append(key.raw_rerandomize(packed * key.lift(masks), rng))
    channel.send_integers("masked values", ciphertexts, key.n_squared)


def receive_sums(channel: Channel, secret: paillier.SecretKey, count: int, width: int) -> list[mpz]:
    """The sums that `send_sums` sent."""
    layout = chunks(range(count), _fields(secret.public, width))
    ciphertexts = channel.receive_integers("masked values", len(layout), secret.public.n_squared)
    sums = []
    for ciphertext, fields in zip(ciphertexts, layout, strict=True):
        with blaming(channel):
            plaintext = secret.raw_decrypt(ciphertext)
        if plaintext >> width * len(fields):
            raise channel.malformed("a malformed ciphertext, or a value wider than it declared")
        sums += [gmpy2.f_mod_2exp(plaintext >> width * i, width) for i in range(len(fields))]
    return sums
