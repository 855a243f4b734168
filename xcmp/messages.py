"""What one party hands another: serialised ciphertexts, and the few facts needed to use them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import chain
from typing import Any, ClassVar, Self

from sunzi_core import container, seal
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike
from sunzi_core.integers import in_range
from xcmp.keys import PublicKey, SecretKey


@dataclass(frozen=True)
class Message:
    """Ciphertexts under one key. A file holds any number of messages that differ only in those."""

    kind: ClassVar[str]
    fingerprint: str
    parts: tuple[seal.Data, ...] = field(repr=False)

    @property
    def size(self) -> int:
        """Its ciphertexts' length in bytes."""
        return sum(map(len, self.parts))

    @classmethod
    def save_all(cls, path: PathLike, messages: Iterable[Self]) -> None:
        """Write messages as they come."""
        rest = iter(messages)
        if (first := next(rest, None)) is None:
            raise InputError(f"there is nothing to write to {path}")

        def parts() -> Iterator[seal.Data]:
            for message in chain([first], rest):
                if (message.kind, message.fingerprint) != (cls.kind, first.fingerprint) or (
                    message._header() != first._header()
                ):
                    raise InputError(f"cannot write {path}: its messages differ in kind or key")
                yield from message.parts

        container.write(path, cls.kind, first.fingerprint, first._header(), parts())

    @classmethod
    def load_all(cls, path: PathLike, key: PublicKey | SecretKey) -> list[Self]:
        """The messages in a file. Their ciphertexts stay on disk until they are used."""
        with container.reading(path, cls.kind, key.fingerprint) as file:
            header = dict(file.fields)
            each = in_range(header.pop("parts"), 1, len(file.blobs), "a message's length")
            if len(file.blobs) % each:
                raise InputError("its last message is incomplete")
            return [
                cls(file.fingerprint, tuple(file.blobs[start : start + each]), **header)
                for start in range(0, len(file.blobs), each)
            ]

    def _header(self) -> dict[str, Any]:
        own = {item.name: getattr(self, item.name) for item in fields(self)[2:]}
        return {"parts": len(self.parts), **own}

    def check(self, key: PublicKey | SecretKey, parts: int) -> None:
        """Refuse a message made with another key, or of another length."""
        key.check(self.fingerprint, f"the {self.kind}")
        if len(self.parts) != parts:
            raise InputError(f"the {self.kind} has {len(self.parts)} ciphertexts, not {parts}")
