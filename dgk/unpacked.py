"""Goldwasser-Micali and Paillier (appendix A) in the packed interface: one slot a ciphertext."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import gmpy2
from gmpy2 import mpz

from dgk.packed import PackedPublicKey, PackedSecretKey, malformed
from dgk.packing import CrtPacking
from sunzi_core import container, moduli, paillier
from sunzi_core.errors import InputError
from sunzi_core.integers import to_bytes
from sunzi_core.randomness import SYSTEM, Random


@dataclass(frozen=True, repr=False)
class GmPublicKey(PackedPublicKey):
    """n, and a y that is a square neither mod p nor mod q. A bit m becomes y^m·r²."""

    n: mpz
    y: mpz

    scheme = "Goldwasser-Micali"
    packing = CrtPacking((2,))

    def __post_init__(self) -> None:
        moduli.check_modulus(self.n)
        if not 1 < self.y < self.n or gmpy2.jacobi(self.y, self.n) != 1:
            raise InputError("y must have the Jacobi symbol 1")

    @cached_property
    def fingerprint(self) -> str:
        return container.fingerprint(b"Goldwasser-Micali", to_bytes(self.n), to_bytes(self.y))

    def lift(self, plaintexts: Sequence[int]) -> list[mpz]:
        return [self.y if bit else mpz(1) for bit in plaintexts]

    def noise(self, count: int, rng: Random) -> list[mpz]:
        return [moduli.random_unit(self.n, rng) ** 2 % self.n for _ in range(count)]

    def check(self, ciphertexts: Sequence[mpz]) -> None:
        if not all(0 < c < self.n and gmpy2.jacobi(c, self.n) == 1 for c in ciphertexts):
            raise malformed()


@dataclass(frozen=True)
class GmSecretKey(PackedSecretKey):
    """A factor p of n, which tells squares from the rest."""

    public: GmPublicKey
    p: mpz = field(repr=False)

    def __post_init__(self) -> None:
        moduli.cofactor(self.public.n, self.p)
        if gmpy2.legendre(self.public.y, self.p) != -1:
            raise InputError("y must not be a square")

    def noise(self, count: int, rng: Random) -> list[mpz]:
        return self.public.noise(count, rng)

    def raw_decrypt(self, ciphertexts: Sequence[mpz], count: int) -> list[list[int]]:
        return [[int(gmpy2.legendre(ciphertext, self.p) == -1)] for ciphertext in ciphertexts]


def gm_keygen(
    modulus_bits: int | None = None,
    *,
    security: int | None = None,
    insecure: bool = False,
    rng: Random = SYSTEM,
) -> GmSecretKey:
    """A new Goldwasser-Micali key, by default of 128 bits of security. Its addition is XOR.

    >>> secret = gm_keygen(512, insecure=True)
    >>> secret.decrypt(secret.public.encrypt([0, 1, 1]) + [1, 1, 0])
    [1, 0, 1]
    """
    p, q = moduli.random_factors(moduli.modulus_size(modulus_bits, security, insecure), rng)
    while True:
        y = rng.below(p * q)
        if gmpy2.legendre(y, p) == gmpy2.legendre(y, q) == -1:
            return GmSecretKey(GmPublicKey(p * q, y), p)


@dataclass(frozen=True, repr=False)
class PaillierPublicKey(PackedPublicKey):
    """A Paillier public key, for vectors of residues mod n."""

    key: paillier.PublicKey

    scheme = "Paillier"

    @property
    def n(self) -> mpz:
        return self.key.n

    @property
    def modulus(self) -> mpz:
        return self.key.n_squared

    @cached_property
    def packing(self) -> CrtPacking:
        return CrtPacking((self.n,))

    @property
    def fingerprint(self) -> str:
        return self.key.fingerprint

    def lift(self, plaintexts: Sequence[int]) -> list[mpz]:
        return [self.key.lift(plaintext) for plaintext in plaintexts]

    def noise(self, count: int, rng: Random) -> list[mpz]:
        return self.key.noise(count, rng)

    def uniform_noise(self, count: int, rng: Random) -> list[mpz]:
        return [self.key.uniform_noise(rng) for _ in range(count)]


@dataclass(frozen=True)
class PaillierSecretKey(PackedSecretKey):
    """A Paillier secret key, for vectors of residues mod n.

    >>> secret = PaillierSecretKey(paillier.keygen(512, insecure=True))
    >>> secret.decrypt(secret.public.encrypt([1, 2, 3]).permute([2, 0, 1]) * 1000)
    [3000, 1000, 2000]
    """

    key: paillier.SecretKey

    @cached_property
    def public(self) -> PaillierPublicKey:  # type: ignore[override]
        return PaillierPublicKey(self.key.public)

    @property
    def p(self) -> mpz:
        return self.key.p

    def noise(self, count: int, rng: Random) -> list[mpz]:
        return self.key.noise(count, rng)

    def raw_decrypt(self, ciphertexts: Sequence[mpz], count: int) -> list[list[int]]:
        return [[int(self.key.raw_decrypt(ciphertext))] for ciphertext in ciphertexts]
