"""The keys. The decryptor makes both, and hands the public one to encryptors and the evaluator."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sunzi_core import container, seal
from sunzi_core.errors import InputError, KeyMismatchError
from sunzi_core.files import PathLike
from xcmp.parameters import Parameters

_PUBLIC, _SECRET = "XCMP public key", "XCMP secret key"


def automorphisms(degree: int) -> list[int]:
    """Exponents g, of which the i-th (from 1) takes X^(m/2^i) to its negative by X -> X^g.

    Together they give the trace. The first, −1, is the degree negation of Section 3.2.1.

    >>> automorphisms(16)
    [31, 5, 9, 17]
    """
    return [2 * degree - 1] + [2**i + 1 for i in range(2, degree.bit_length())]


@dataclass(frozen=True, eq=False)
class _Key:
    parameters: Parameters = field(repr=False)
    fingerprint: str

    def check(self, fingerprint: str, what: str) -> None:
        """Refuse something that was made with another key."""
        if fingerprint != self.fingerprint:
            raise KeyMismatchError(f"{what} was made with another key")


@dataclass(frozen=True, eq=False)
class PublicKey(_Key):
    """What it takes to encrypt and to evaluate: SEAL's three public keys."""

    encryption: Any = field(repr=False)
    relinearisation: Any = field(repr=False)
    galois: Any = field(repr=False)

    def save(self, path: PathLike) -> None:
        parts = (key.to_string() for key in (self.encryption, self.relinearisation, self.galois))
        container.write(path, _PUBLIC, self.fingerprint, asdict(self.parameters), parts, key=True)

    @classmethod
    def load(cls, path: PathLike) -> "PublicKey":
        with container.reading(path, _PUBLIC) as file:
            parameters = _parameters(file.fields)
            parts = zip(("public", "relin", "galois"), file.blobs, strict=True)
            key = cls(
                parameters, file.fingerprint, *(seal.load(parameters.context, *p) for p in parts)
            )
            if not all(map(key.galois.has_key, automorphisms(parameters.degree))):
                raise InputError("it lacks the key of an automorphism")
            return key

    @cached_property
    def encryptor(self) -> Any:
        return seal.Encryptor(self.parameters.context, self.encryption)

    @cached_property
    def evaluator(self) -> Any:
        return seal.Evaluator(self.parameters.context)

    @cached_property
    def level(self) -> list[int]:
        """SEAL's name for the modulus q, at which all evaluation happens."""
        return self.parameters.context.first_parms_id()

    @cached_property
    def ones(self) -> Any:
        """T0 = 1 + X + ... + X^(m−1) of Equation 1, in NTT form."""
        plain = seal.plaintext(np.ones(self.parameters.degree), self.parameters.context)
        return self.evaluator.transform_to_ntt(plain, self.level)

    def scalar(self, numerator: int, denominator: int = 1) -> Any:
        """A fraction modulo q (not modulo t), as a plaintext in NTT form."""
        column = [[numerator * pow(denominator, -1, q) % q] for q in self.parameters.primes[:-1]]
        words = np.array(column, np.uint64).repeat(self.parameters.degree, axis=1)
        return seal.plaintext(words, self.parameters.context, ntt_level=self.level)


@dataclass(frozen=True, eq=False)
class SecretKey(_Key):
    """What it takes to decrypt."""

    secret: Any = field(repr=False)

    def save(self, path: PathLike) -> None:
        fields, parts = asdict(self.parameters), [self.secret.to_string()]
        container.write(path, _SECRET, self.fingerprint, fields, parts, key=True, secret=True)

    @classmethod
    def load(cls, path: PathLike) -> "SecretKey":
        with container.reading(path, _SECRET) as file:
            parameters, (data,) = _parameters(file.fields), file.blobs
            return cls(parameters, file.fingerprint, seal.load(parameters.context, "secret", data))

    @cached_property
    def decryptor(self) -> Any:
        return seal.Decryptor(self.parameters.context, self.secret)

    def coefficients(self, data: seal.Data) -> seal.Words:
        """Decrypt a serialised ciphertext to its whole polynomial."""
        plain = self.decryptor.decrypt(seal.load(self.parameters.context, "cipher", data))
        return seal.coefficients(plain, self.parameters.degree)


def generate_keys(parameters: Parameters) -> tuple[PublicKey, SecretKey]:
    """A new pair of keys, from the operating system's randomness.

    >>> public, secret = generate_keys(Parameters.choose(bits=13))
    >>> public.fingerprint == secret.fingerprint
    True
    """
    generator = seal.KeyGenerator(parameters.context)
    encryption = generator.create_public_key()
    name = container.fingerprint(encryption.to_string())
    galois = seal.galois_keys(parameters.context, generator, automorphisms(parameters.degree))
    return (
        PublicKey(parameters, name, encryption, generator.create_relin_keys(), galois),
        SecretKey(parameters, name, generator.secret_key()),
    )


def _parameters(fields: dict[str, Any]) -> Parameters:
    return Parameters(**{**fields, "primes": tuple(fields["primes"])})
