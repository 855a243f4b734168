"""Checkpoints of a long AES run: the state after each round, and the batches that are finished.

A checkpoint holds no secret. The state is DGHV ciphertexts; a finished batch is masked, because in
CTR mode it may be a plaintext; and the run is named by a hash that is keyed with the secret key.
"""

import hmac
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from dghv.ciphertext import Ciphertext
from dghv.ciphertext_files import from_blobs, to_blobs
from dghv.keys import SecretKey
from sunzi_core import container, randomness
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike
from sunzi_core.integers import in_range, to_bytes

_STATE, _BATCH = "DGHV AES state", "DGHV AES batch"


class Checkpoint:
    """A folder, for the one run that `job` describes."""

    def __init__(self, folder: PathLike, secret: SecretKey, job: bytes) -> None:
        self._folder, self._public = Path(folder), secret.public
        self._state = self._folder / "state.checkpoint"
        primes = b"".join(map(to_bytes, secret.primes))
        self._run = hmac.digest(primes, b"run" + job, "sha256").hex()
        self._mask_seed = hmac.digest(primes, b"mask" + job, "sha256")
        for path in self._files():
            with container.reading(path, self._kind(path), self._public.fingerprint) as contents:
                if contents.fields["run"] != self._run:
                    raise InputError("it belongs to a run with another input, AES key or mode")

    def save_state(self, batch: int, rounds: int, state: Sequence[Ciphertext]) -> None:
        self._write(self._state, {"batch": batch, "rounds": rounds}, to_blobs(state))

    def state(self, batch: int) -> tuple[int, list[Ciphertext]] | None:
        """The rounds that this batch has been through, and its state after them."""
        if not self._state.exists():
            return None
        with container.reading(self._state, _STATE) as contents:
            if contents.fields["batch"] != batch:
                return None
            rounds = in_range(contents.fields["rounds"], 1, 10, "the number of rounds")
            return rounds, from_blobs(self._public, contents.blobs)

    def save_output(self, batch: int, output: bytes) -> None:
        self._write(self._batch(batch), {}, [self._masked(batch, output)])

    def output(self, batch: int) -> bytes | None:
        if not self._batch(batch).exists():
            return None
        with container.reading(self._batch(batch), _BATCH) as contents:
            return self._masked(batch, bytes(contents.blobs[0]))

    def clear(self) -> None:
        """Remove the files, once the run's output is safe."""
        for path in self._files():
            path.unlink()

    def _batch(self, batch: int) -> Path:
        return self._folder / f"batch-{batch}.checkpoint"

    def _files(self) -> list[Path]:
        return [*self._folder.glob(self._state.name), *self._folder.glob("batch-*.checkpoint")]

    def _kind(self, path: Path) -> str:
        return _STATE if path == self._state else _BATCH

    def _write(self, path: Path, fields: dict[str, int], blobs: Iterable[bytes]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        about = {"run": self._run, **fields}
        container.write(path, self._kind(path), self._public.fingerprint, about, blobs)

    def _masked(self, batch: int, data: bytes) -> bytes:
        mask = np.empty(len(data), np.uint8)
        randomness.expand(self._mask_seed, batch, mask)
        return (mask ^ np.frombuffer(data, np.uint8)).tobytes()
