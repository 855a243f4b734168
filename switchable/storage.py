"""Keys and shares in files. `docs/switchable.md` lists their fields."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gmpy2 import mpz

from sunzi_core import container, moduli
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike, check_writable
from sunzi_core.integers import from_bytes, to_bytes
from switchable.keys import PublicKey, SecretKey, Share

_PUBLIC, _SECRET, _SHARE = "switchable public key", "switchable secret key", "switchable key share"


def key_files(folder: PathLike, clouds: int) -> list[Path]:
    """The files that `save_keys` would write, once it is checked that it can."""
    proxies = (f"proxy-{i}" for i in range(1, clouds))
    paths = [Path(folder, f"{name}.key") for name in ("public", "secret", "server", *proxies)]
    for path in paths if Path(folder).exists() else [Path(folder)]:
        check_writable(path, key=True)
    return paths


def save_keys(secret: SecretKey, shares: Sequence[Share], folder: PathLike) -> list[Path]:
    """Write public.key, secret.key, server.key, proxy-1.key and so on into a folder."""
    key, paths = secret.public, key_files(folder, len(shares))
    Path(folder).mkdir(exist_ok=True)

    def write(path: Path, kind: str, fields: dict[str, Any], *secrets: mpz) -> None:
        blobs = map(to_bytes, (key.n, key.h, *secrets))
        container.write(path, kind, key.fingerprint, fields, blobs, key=True, secret=bool(secrets))

    write(paths[0], _PUBLIC, {})
    write(paths[1], _SECRET, {}, secret.p, secret.x)
    for share in shares:
        fields = {"cloud": share.cloud, "clouds": share.clouds, "dealing": share.dealing}
        signs = {"negative": [share.x < 0, share.d < 0]}
        write(paths[2 + share.cloud], _SHARE, fields | signs, abs(share.x), abs(share.d))
    return paths


def _read(contents: container.Contents, insecure: bool) -> tuple[PublicKey, list[mpz]]:
    n, h, *secrets = map(from_bytes, contents.blobs)
    key = PublicKey(n, h)
    moduli.modulus_size(key.bits, None, insecure)
    if key.fingerprint != contents.fingerprint:
        raise InputError("its key does not match its fingerprint")
    if any(secret.bit_length() > 8 * key.bits for secret in secrets):
        raise InputError("it holds a secret that is too long for its modulus")
    return key, secrets


def load_public_key(path: PathLike, *, insecure: bool = False) -> PublicKey:
    """Read public.key."""
    with container.reading(path, _PUBLIC) as contents:
        return _read(contents, insecure)[0]


def load_secret_key(path: PathLike, *, insecure: bool = False) -> SecretKey:
    """Read secret.key."""
    with container.reading(path, _SECRET) as contents:
        key, (p, x) = _read(contents, insecure)
        return SecretKey(key, p, x)


def load_share(path: PathLike, *, insecure: bool = False) -> Share:
    """Read server.key, or a proxy's file."""
    with container.reading(path, _SHARE) as contents:
        (key, sizes), fields = _read(contents, insecure), contents.fields
        x, d = (-v if minus else v for v, minus in zip(sizes, fields["negative"], strict=True))
        return Share(key, fields["cloud"], fields["clouds"], fields["dealing"], x, d)
