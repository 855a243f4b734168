"""Transciphering (Section 6): from data under AES-CTR to the same data under DGHV, with no secret.

The data is sent at its own size, with the AES key encrypted once. The evaluator expands that key
and runs AES on the counters, both homomorphically.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dghv import cost, noise
from dghv.aes.blocks import BLOCK, Layout, check_block, counter_blocks
from dghv.aes.circuits import cipher, key_schedule
from dghv.ciphertext import Ciphertext
from dghv.evaluation import plan_for, run
from dghv.keys import PublicKey, SecretKey, require
from dghv.planning import plan
from dghv.tables import Batch, Table
from sunzi_core.circuits import split, to_bits
from sunzi_core.errors import InputError
from sunzi_core.progress import Progress, Tally
from sunzi_core.randomness import SYSTEM, Random

_BITS = 8 * BLOCK


@dataclass(frozen=True)
class Transciphered:
    """A row for each block, and the recryptions that AES and its key take."""

    table: Table
    key_recryptions: int
    recryptions_per_batch: int


def encrypt_key(key: PublicKey | SecretKey, aes_key: bytes, rng: Random = SYSTEM) -> Batch:
    """The 128 bits of an AES key, each in every slot."""
    number = int.from_bytes(check_block(aes_key, "the AES key"))
    return key.encrypt_many(to_bits(number, _BITS), rng)


def transcipher(
    key: PublicKey,
    aes_key: Sequence[Ciphertext],
    data: bytes,
    counter: bytes,
    *,
    bits: int = _BITS,
    stream: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Transciphered:
    """Remove AES-CTR from `data`, under encryption.

    Each block becomes a row of big-endian numbers of `bits` bits, in the order of the file. Zeros
    fill the last block.
    """
    require(key, PublicKey)
    key.require_encryption()
    check_block(counter, "the counter")
    if bits not in (1, 2, 4, 8, 16, 32, 64, _BITS):
        raise InputError(f"a column's width must divide {_BITS}")
    if not isinstance(aes_key, Sequence) or len(aes_key) != _BITS:
        raise InputError(f"an encrypted AES key is the {_BITS} ciphertexts of encrypt-key")
    p, slicing = key.parameters, Layout("state", key.parameters.slots)
    step, widths = slicing.blocks * BLOCK, (int(bits),) * (_BITS // int(bits))
    starts = range(0, len(data), step)

    # The key's own bits are the first round key of every batch, so they are recrypted once, here.
    fresh = key.refresh(aes_key, jobs=jobs)
    expansion = plan_for(key, key_schedule(), [fresh])
    rounds = plan(cipher(), p, [noise.embedding(p)] * _BITS + list(expansion.output_bounds))
    key_work, batch_work = cost.seconds(p, expansion.circuit), cost.seconds(p, rounds.circuit)

    def batches() -> Iterator[Batch]:
        tally = Tally(progress, key_work + len(starts) * batch_work)
        (round_keys,) = run(key, expansion, [fresh], jobs, tally.part(key_work))
        for start in starts:
            part, counters = (
                data[start : start + step],
                counter_blocks(counter, start // BLOCK, p.slots),
            )
            inputs = key.embed_many(slicing.to_slices(counters), jobs) + round_keys
            (keystream,) = run(key, rounds, [inputs], jobs, tally.part(batch_work))
            if len(part) < step:  # the keystream past the end is not part of the data
                masks = key.embed_many(slicing.to_slices(b"\xff" * len(part)), jobs)
                quiet = key.refresh(keystream, jobs=jobs)
                keystream = [a * mask for a, mask in zip(quiet, masks, strict=True)]
            hidden = key.embed_many(slicing.to_slices(part), jobs)
            plain = [a + b for a, b in zip(keystream, hidden, strict=True)]
            yield [bit for column in reversed(split(plain, widths)) for bit in column]

    results = batches() if stream else list(batches())
    table = Table(key, -(-len(data) // BLOCK), widths, results, size=len(data))
    refreshed = sum(a is not b for a, b in zip(fresh, aes_key, strict=True))
    return Transciphered(table, refreshed + expansion.recryptions, rounds.recryptions)


def to_bytes(rows: Sequence[Sequence[int]], table: Table) -> bytes:
    """The file that a transciphered table holds, from the rows that it decrypts to."""
    if table.size is None or sum(table.widths) != _BITS:
        raise InputError("the table does not hold a file: only a transciphered one does")
    blocks = (sum(x << table.widths[0] * i for i, x in enumerate(reversed(row))) for row in rows)
    return b"".join(block.to_bytes(BLOCK) for block in blocks)[: table.size]
