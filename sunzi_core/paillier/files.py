"""The JSON files of python-paillier's `pheutil`. `docs/paillier.md` describes them."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gmpy2 import mpz

from sunzi_core.errors import InputError, KeyMismatchError
from sunzi_core.files import PathLike, read_text, writing
from sunzi_core.integers import in_range, to_bytes
from sunzi_core.moduli import modulus_size
from sunzi_core.paillier.keys import PublicKey, SecretKey
from sunzi_core.paillier.numbers import MAX_EXPONENT, Number, mantissa_range

_MAX_FILE = 1 << 20


def save(item: PublicKey | SecretKey | Number, path: PathLike) -> None:
    """Write a key, or a re-randomised number, as pheutil would.

    >>> from sunzi_core.paillier import decrypt, encrypt, keygen
    >>> folder, secret = getfixture("tmp_path"), keygen(2048)
    >>> save(secret, folder / "key.json")
    >>> save(encrypt(secret, 1.5), folder / "x.json")
    >>> secret = load_secret_key(folder / "key.json")
    >>> decrypt(secret, load_number(folder / "x.json", secret.public))
    1.5
    """
    if isinstance(item, Number):
        bits = max(max(-item.low, item.high).bit_length(), _usual_bits(item.key))
        fields = {"v": str(item.rerandomize().ciphertext), "e": item.exponent}
        fields |= {"key": item.key.fingerprint, "mantissa_bits": bits}
    elif isinstance(item, PublicKey):
        fields = _public_fields(item)
    else:
        fields = {"kty": "DAJ", "key_ops": ["decrypt"], "p": _encode(item.p), "q": _encode(item.q)}
        fields |= {"pub": _public_fields(item.public), "kid": item.public.fingerprint}
    with writing(
        path, key=not isinstance(item, Number), secret=isinstance(item, SecretKey)
    ) as file:
        file.write(json.dumps(fields).encode() + b"\n")


def load_public_key(path: PathLike, *, insecure: bool = False) -> PublicKey:
    """Read a public key, or the public half of a secret key."""
    with _reading(path, "public key") as fields:
        return _public_key(fields.get("pub", fields), insecure)


def load_secret_key(path: PathLike, *, insecure: bool = False) -> SecretKey:
    """Read a secret key."""
    with _reading(path, "secret key") as fields:
        secret = SecretKey(p=_decode(fields["p"]), public=_public_key(fields["pub"], insecure))
        if secret.q != _decode(fields["q"]):
            raise InputError("p·q is not the modulus")
        return secret


def load_number(
    path: PathLike, key: PublicKey, *, bits: int | None = None, signed: bool = True
) -> Number:
    """Read a number. `bits` and `signed` vouch for its range, which pheutil does not record."""
    with _reading(path, "ciphertext") as fields:
        if fields.get("key", key.fingerprint) != key.fingerprint:
            raise KeyMismatchError("it was made with another key")
        key.check(ciphertext := mpz(str(fields["v"]), 10))
        exponent = in_range(fields["e"], -MAX_EXPONENT, MAX_EXPONENT, "the exponent")
        if bits is not None:
            return Number(key, ciphertext, *mantissa_range(bits, signed, exponent), exponent)
        size = fields.get("mantissa_bits", _usual_bits(key))
        bound = min((1 << in_range(size, 1, key.n.bit_length(), "mantissa_bits")), key.n // 3) - 1
        return Number(key, ciphertext, -int(bound), int(bound), exponent)


def _usual_bits(key: PublicKey) -> int:
    """The mantissa assumed of pheutil's numbers, and the least that ours admit to.

    At 2048 bits it holds any float, leaves room to compute, and shows up a wrong key.
    """
    return key.n.bit_length() * 5 // 8


@contextmanager
def _reading(path: PathLike, kind: str) -> Iterator[Any]:
    text = read_text(path)
    try:
        if len(text) > _MAX_FILE:
            raise ValueError("it is over 1 MiB")
        yield json.loads(text)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is not a pheutil {kind}: it has no field {error}") from None
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a pheutil {kind}: {error!s:.100}") from None


def _public_fields(key: PublicKey) -> dict[str, Any]:
    fields = {"kty": "DAJ", "alg": "PAI-GN1", "key_ops": ["encrypt"]}
    return fields | {"n": _encode(key.n), "kid": key.fingerprint}


def _public_key(fields: Any, insecure: bool) -> PublicKey:
    if (fields["kty"], fields["alg"]) != ("DAJ", "PAI-GN1"):
        raise InputError("its type is not DAJ with the algorithm PAI-GN1")
    key = PublicKey(_decode(fields["n"]))
    modulus_size(key.n.bit_length(), None, insecure)
    return key


def _encode(value: mpz) -> str:
    return base64.urlsafe_b64encode(to_bytes(value)[::-1]).decode().rstrip("=")


def _decode(text: str) -> mpz:
    padded = text + "=" * (-len(text) % 4)
    return mpz.from_bytes(base64.b64decode(padded, altchars="-_", validate=True), "big")
