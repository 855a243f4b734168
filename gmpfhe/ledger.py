"""One party's count of its CKKS decryptions. The flood hides the key only for so many."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sunzi_core import container
from sunzi_core.errors import InputError, KeyMismatchError, SunziError
from sunzi_core.randomness import Random

_KIND = "GMPFHE ledger"

Entries = dict[str, tuple[int, float]]  # for a ciphertext's digest, the flood's seed and its σ


class BudgetError(SunziError):
    """A key has answered as many decryptions as its flood was sized for."""


@dataclass
class Ledger:
    """The floods that party `index` has used under a key: in a file, or until then in memory."""

    fingerprint: str
    index: int
    path: Path | None = None
    _entries: Entries = field(default_factory=dict, repr=False)
    _process: int = field(default_factory=os.getpid, repr=False)

    def __len__(self) -> int:
        return len(self._read())

    def spend(self, digest: str, sigma: float, budget: int, rng: Random) -> tuple[int, float]:
        """The seed and σ of a ciphertext's flood. A repeat gets the first, so it averages nothing.

        A new flood is on the disk before this returns.
        """
        if self.path is None and self._process != os.getpid():
            raise InputError("save the share before another process decrypts with it")
        with self._locked():
            entries = self._read()
            if digest not in entries:
                if len(entries) >= budget:
                    raise BudgetError(
                        f"this key has used its budget of {budget} decryptions: make a new one"
                    )
                entries[digest] = int(rng.bits(256)), sigma
                if self.path is not None:
                    self._write(self.path, entries)
            return entries[digest]

    def move_to(self, path: Path) -> None:
        """Keep the count in this file from now on."""
        self._write(path, self._entries)
        self.path = path.resolve()

    def _read(self) -> Entries:
        if self.path is None:
            return self._entries
        if not self.path.exists():
            raise BudgetError(f"{self.path} is missing, so the budget that is left is unknown")
        with container.reading(self.path, _KIND, self.fingerprint) as contents:
            if contents.fields["index"] != self.index:
                raise KeyMismatchError("it is another party's")
            floods = contents.fields["floods"]
            return {digest: (int(seed, 16), float(sigma)) for digest, seed, sigma in floods}

    def _write(self, path: Path, entries: Entries) -> None:
        floods = [[digest, f"{seed:x}", sigma] for digest, (seed, sigma) in entries.items()]
        fields = {"index": self.index, "floods": floods}
        container.write(path, _KIND, self.fingerprint, fields, secret=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold off other users of the folder, and at the end make its new entry survive a crash."""
        if self.path is None:
            yield
            return
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
            os.fsync(folder)
        finally:
            os.close(folder)
