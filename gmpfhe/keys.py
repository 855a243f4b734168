"""The joint public keys, which are stock SEAL's, and one party's share of the secret key."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from gmpfhe.ledger import Ledger
from gmpfhe.mpc.rings import Array
from gmpfhe.parameters import Parameters
from sunzi_core import container, files, seal
from sunzi_core.channels.local import MAX_PARTIES
from sunzi_core.errors import InputError, NoiseError
from sunzi_core.files import PathLike, check_writable
from sunzi_core.integers import in_range

_PUBLIC, _SHARE = "GMPFHE public keys", "GMPFHE key share"
_FILES = ("public.key", "share.key", "ledger")


@dataclass(frozen=True, eq=False)
class PublicKeys:
    """All that encryption and evaluation need. `data` is SEAL's serialisation of the three keys.

    `context`, `encoder`, `evaluator`, `public_key`, `relin_keys` and `galois_keys` are SEAL's own.
    """

    parameters: Parameters
    parties: int
    data: tuple[bytes, bytes, bytes] = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # So that a local party can hand its keys to its parent: SEAL's objects cannot travel.
        return type(self), (self.parameters, self.parties, self.data)

    @cached_property
    def fingerprint(self) -> str:
        return container.fingerprint(self.data[0])

    @property
    def context(self) -> Any:
        return self.parameters.context

    @cached_property
    def encoder(self) -> Any:
        exact = self.parameters.scheme == "bgv"
        return (seal.BatchEncoder if exact else seal.CKKSEncoder)(self.context)

    @cached_property
    def evaluator(self) -> Any:
        return seal.Evaluator(self.context)

    @cached_property
    def public_key(self) -> Any:
        return seal.load(self.context, "public", self.data[0])

    @cached_property
    def relin_keys(self) -> Any:
        if not self.data[1]:
            raise NoiseError("these keys were made for a depth of 0, so they cannot multiply")
        return seal.load(self.context, "relin", self.data[1])

    @cached_property
    def galois_keys(self) -> Any:
        if not self.data[2]:
            raise InputError("these keys were made without rotations")
        return seal.load(self.context, "galois", self.data[2])

    def encode(self, values: Any) -> Any:
        """SEAL's plaintext for a vector, followed by zeros. BGV takes integers within ±t/2."""
        parameters = self.parameters
        in_range(len(values), 1, parameters.slots, "the length of a vector")
        if parameters.scheme == "bgv":
            half = parameters.plain_modulus // 2
            return self.encoder.encode(np.array([in_range(x, -half, half) for x in values]))
        if np.iscomplexobj(values):
            raise InputError("values must be real")
        scale, reals = 2.0**parameters.scale_bits, np.asarray(values, float)
        if not (abs(reals) <= (limit := parameters.base_modulus / scale / 4)).all():
            raise InputError(f"values must be numbers within ±{limit:.6g}")
        return self.encoder.encode(reals, scale)

    def encrypt(self, values: Any) -> Any:
        """SEAL's ciphertext for a vector."""
        return seal.Encryptor(self.context, self.public_key).encrypt(self.encode(values))

    def multiply(self, a: Any, b: Any) -> Any:
        """The product of two ciphertexts, relinearised and one level further down."""
        evaluator, parameters, relin_keys = self.evaluator, self.parameters, self.relin_keys
        a, b = sorted((a, b), key=lambda ciphertext: ciphertext.coeff_modulus_size())
        if len(parameters.primes) - a.coeff_modulus_size() > parameters.depth:
            raise too_deep(parameters)
        product = evaluator.multiply(a, evaluator.mod_switch_to(b, a.parms_id()))
        exact = parameters.scheme == "bgv"
        lower = evaluator.mod_switch_to_next if exact else evaluator.rescale_to_next
        return lower(evaluator.relinearize(product, relin_keys))

    def save(self, path: PathLike) -> None:
        fields = {"parameters": asdict(self.parameters), "parties": self.parties}
        container.write(path, _PUBLIC, self.fingerprint, fields, self.data, key=True)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with container.reading(path, _PUBLIC) as contents:
            public, relin, galois = map(bytes, contents.blobs)
            parties = in_range(contents.fields["parties"], 1, MAX_PARTIES, "the number of parties")
            parameters = Parameters(**contents.fields["parameters"])
            return cls(parameters, parties, (public, relin, galois))


def too_deep(parameters: Parameters) -> NoiseError:
    return NoiseError(f"the computation is deeper than the keys' depth of {parameters.depth}")


@dataclass(frozen=True, eq=False)
class KeyShare:
    """What party `index` keeps. `secret` is uniform: the sum of all is the key's NTT."""

    public: PublicKeys
    index: int
    secret: Array = field(repr=False)
    ledger: Ledger = field(repr=False)

    def save(self, folder: PathLike) -> None:
        """Write the keys and the ledger of decryptions, which from now on is kept there."""
        if (saved := self.ledger.path) is not None:
            raise InputError(
                f"the share is saved in {saved.parent}: a copy would double its budget"
            )
        check_folder(folder)
        Path(folder).mkdir(parents=True, exist_ok=True)
        public, share, ledger = (Path(folder, name) for name in _FILES)
        self.public.save(public)
        blobs = [self.secret.astype("<i8").tobytes()]
        about = self.public.fingerprint, {"index": self.index}
        container.write(share, _SHARE, *about, blobs, key=True, secret=True)
        self.ledger.move_to(ledger)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Read what `save` wrote."""
        public_path, share, ledger = (Path(folder, name) for name in _FILES)
        public = PublicKeys.load(public_path)
        with container.reading(share, _SHARE, public.fingerprint) as contents:
            index = in_range(contents.fields["index"], 0, public.parties - 1, "the party's number")
            shape = len(public.parameters.primes), public.parameters.degree
            secret = np.frombuffer(bytes(contents.blobs[0]), "<i8").reshape(shape)
        return cls(public, index, secret, Ledger(public.fingerprint, index, path=ledger.resolve()))


def check_folder(folder: PathLike) -> None:
    """Refuse now a folder that `KeyShare.save` would refuse, such as one with a share in it."""
    files.check_folder(folder)
    for path in filter(Path.exists, (Path(folder, name) for name in _FILES)):
        check_writable(path, key=True)
