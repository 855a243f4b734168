"""Ciphertexts in files. `docs/files.md` gives the fields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dghv.ciphertext import Ciphertext
from dghv.keys import PublicKey, SecretKey
from dghv.large_integers import EncryptedInteger, Moments
from dghv.tables import Table
from sunzi_core import container
from sunzi_core.circuits import MAX_WIRES
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike
from sunzi_core.integers import from_bytes, in_range, is_sequence, to_bytes

_KIND = "DGHV ciphertexts"


def save(path: PathLike, encrypted: Any, jobs: int | None = None) -> None:
    """Write a `Table`, `Moments`, or one or a list of `Ciphertext` and `EncryptedInteger`.

    Results of a computation go through `PublicKey.release` on the way.
    """
    fields: dict[str, Any]
    groups: Iterable[Sequence[Ciphertext]]
    if isinstance(encrypted, Table):
        key = encrypted.key
        fields = {name: getattr(encrypted, name) for name in ("rows", "widths", "signed", "size")}
        fields["shape"] = "table"
        groups = ([c for batch in group for c in batch] for group in encrypted.groups())
    else:
        many = is_sequence(encrypted)
        items = list(encrypted) if many else [encrypted]
        fields = {"shape": "list" if many else "one"}
        if isinstance(encrypted, Moments):
            items = [encrypted.total, encrypted.spread]
            fields = {"shape": "moments", "count": encrypted.count}
        if not items or not all(isinstance(x, Ciphertext | EncryptedInteger) for x in items):
            raise InputError(
                "only ciphertexts, encrypted integers, moments and tables can be saved"
            )
        fields["ranges"] = [None if isinstance(x, Ciphertext) else _range(x) for x in items]
        ciphertexts = [x if isinstance(x, Ciphertext) else x.ciphertext for x in items]
        key, groups = ciphertexts[0].key, [ciphertexts]
    released = (c for group in groups for c in key.release(group, jobs=jobs))
    container.write(path, _KIND, key.fingerprint, fields, to_blobs(released))


def _range(x: EncryptedInteger) -> list[str]:
    return list(map(hex, (x.low, x.high) if x.ciphertext.randomised else x.coarse_range()))


def load(path: PathLike, key: PublicKey | SecretKey) -> Any:
    """Read what `save` wrote under this key. A table's batches are read as they are needed."""
    public = key.public if isinstance(key, SecretKey) else key
    with container.reading(path, _KIND, public.fingerprint) as contents:
        fields, blobs = contents.fields, contents.blobs
        if fields["shape"] == "table":
            return _table(public, fields, blobs)
        items: list[Any] = [
            c if limits is None else EncryptedInteger(c, *(int(limit, 16) for limit in limits))
            for c, limits in zip(from_blobs(public, blobs), fields["ranges"], strict=True)
        ]
        if fields["shape"] == "moments":
            return Moments(in_range(fields["count"], 1, 1 << 64, "the count"), *items)
        return {"list": items, "one": items[0]}[fields["shape"]]


def load_table(path: PathLike, key: PublicKey | SecretKey) -> Table:
    """`load`, for a file that must hold a table."""
    if not isinstance(table := load(path, key), Table):
        raise InputError(f"{path} holds single ciphertexts, not a table: open it with dghv.load")
    return table


def _table(key: PublicKey, fields: dict[str, Any], blobs: list[memoryview]) -> Table:
    rows = in_range(fields["rows"], 0, 1 << 64, "the number of rows")
    widths = tuple(in_range(width, 1, MAX_WIRES, "a width") for width in fields["widths"])
    size = None if fields["size"] is None else in_range(fields["size"], 0, 16 * rows, "the size")
    batches = _StoredBatches(key, blobs, 2 * in_range(sum(widths), 1, MAX_WIRES, "a row's width"))
    table = Table(key, rows, widths, batches, bool(fields["signed"]), size)
    if len(blobs) != table.batch_count * batches.step:
        raise InputError("it has the wrong number of ciphertexts")
    return table


@dataclass(frozen=True)
class _StoredBatches:
    key: PublicKey
    blobs: list[memoryview]
    step: int

    def __iter__(self) -> Iterator[list[Ciphertext]]:
        for start in range(0, len(self.blobs), self.step):
            yield from_blobs(self.key, self.blobs[start : start + self.step])


def to_blobs(ciphertexts: Iterable[Ciphertext]) -> Iterator[bytes]:
    return (to_bytes(number) for c in ciphertexts for number in (c.noise_bound, c.value))


def from_blobs(key: PublicKey, blobs: list[memoryview]) -> list[Ciphertext]:
    return [
        Ciphertext(key, from_bytes(value), int(from_bytes(bound)), randomised=True)
        for bound, value in zip(blobs[::2], blobs[1::2], strict=True)
    ]
