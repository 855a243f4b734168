"""The one file format for keys, ciphertexts and checkpoints. `docs/files.md` describes it."""

import hashlib
import json
import mmap
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sunzi_core.errors import InputError, KeyMismatchError
from sunzi_core.files import KEY_FLAG, MAGIC, PathLike, writing

VERSION = 1
MAX_HEADER_BYTES = 1 << 26

_PREFIX = struct.Struct("<8scH")  # magic, key flag, version
_LENGTH = struct.Struct("<Q")
_DIGEST_BYTES = 32


@dataclass(frozen=True)
class Contents:
    """What a file holds. The blobs are views of it, which cost no memory until they are read."""

    fingerprint: str
    fields: dict[str, Any] = field(repr=False)
    blobs: list[memoryview] = field(repr=False)


def fingerprint(*parts: bytes) -> str:
    """A short name for a key, from its public parts.

    >>> len(fingerprint(b"modulus", b"generator"))
    32
    """
    digest = hashlib.sha256()
    for part in parts:
        digest.update(_LENGTH.pack(len(part)) + part)
    return digest.hexdigest()[:32]


def write(
    path: PathLike,
    kind: str,
    fingerprint: str,
    fields: Mapping[str, Any],
    blobs: Iterable[bytes | memoryview] = (),
    *,
    key: bool = False,
    secret: bool = False,
) -> None:
    """Write JSON `fields`, then `blobs` as they come. `kind` is a noun: "DGHV public key"."""
    header = json.dumps({"kind": kind, "fingerprint": fingerprint, "fields": fields}).encode()
    if len(header) > MAX_HEADER_BYTES:
        raise InputError(f"cannot write {path}: its header is too long")
    digest = hashlib.sha256()
    with writing(path, key=key, secret=secret) as file:

        def put(data: bytes | memoryview) -> None:
            digest.update(data)
            file.write(data)

        put(_PREFIX.pack(MAGIC, KEY_FLAG if key else b"D", VERSION))
        put(_LENGTH.pack(len(header)) + header)
        for blob in blobs:
            put(_LENGTH.pack(memoryview(blob).nbytes))
            put(blob)
        file.write(digest.digest())


@contextmanager
def reading(path: PathLike, kind: str, fingerprint: str | None = None) -> Iterator[Contents]:
    """Check a file's checksum, kind and (if given) key, and give its contents to the block.

    If the block trips over a missing or ill-typed field, that becomes an error about the file.
    """
    body = _checked_body(Path(path))
    try:
        header, *blobs = _blobs(body)
        if len(header) > MAX_HEADER_BYTES:
            raise ValueError("its header is too long")
        about = json.loads(bytes(header))
        if about["kind"] != kind:
            raise InputError(f"it is a {about['kind']!r:.60} file, not a {kind!r} file")
        if fingerprint not in (None, about["fingerprint"]):
            raise KeyMismatchError("it was made with another key")
        yield Contents(about["fingerprint"], about["fields"], blobs)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a well-formed {kind} file: {error!r:.100}") from error


def kind_of(path: PathLike) -> str:
    """What a file says that it holds, for a caller that accepts several kinds."""
    with Path(path).open("rb") as file:
        file.seek(_PREFIX.size)
        length = min(int.from_bytes(file.read(_LENGTH.size), "little"), MAX_HEADER_BYTES)
        with suppress(LookupError, RecursionError, TypeError, ValueError):
            return str(json.loads(file.read(length))["kind"])
    return ""  # `reading` will say what is wrong with it


def _checked_body(path: Path) -> memoryview:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(f"{path} is not a sunzi file")
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    if len(data) >= _PREFIX.size + _DIGEST_BYTES:
        version = _PREFIX.unpack_from(data)[2]
        if version != VERSION:
            raise InputError(f"{path} has format version {version}; this sunzi reads {VERSION}")
        if hashlib.sha256(data[:-_DIGEST_BYTES]).digest() == data[-_DIGEST_BYTES:]:
            return data[_PREFIX.size : -_DIGEST_BYTES]
    raise InputError(f"{path} is damaged or cut short: its checksum does not match")


def _blobs(body: memoryview) -> Iterator[memoryview]:
    while body:
        end = _LENGTH.size + int.from_bytes(body[: _LENGTH.size], "little")
        if end > len(body):
            raise ValueError("a part runs past the end")
        yield body[_LENGTH.size : end]
        body = body[end:]
