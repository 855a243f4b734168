"""Tables of numbers, encrypted bit by bit. A row is a slot, and a column is a circuit's input."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from dghv import cost
from dghv.ciphertext import Ciphertext
from dghv.evaluation import plan_for, run
from dghv.keys import PublicKey, SecretKey, require
from sunzi_core.circuits import Circuit, from_bits, split, to_bits
from sunzi_core.errors import InputError, KeyMismatchError
from sunzi_core.integers import as_int, brief, in_range, is_sequence
from sunzi_core.machine import require_memory
from sunzi_core.progress import Progress, Tally
from sunzi_core.randomness import SYSTEM, Random

MAX_WIDTH = 1 << 16

_GROUP_BYTES = 1 << 29  # batches are handled side by side, up to about this much memory

Batch = Sequence[Ciphertext]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows in batches of ℓ. A batch has a ciphertext for each bit of each column, low bits first.

    A table made with `stream=True` computes its batches as they are read, and so can be read once.
    Saving it then takes no more memory for many rows than for few.
    """

    key: PublicKey = field(repr=False)
    rows: int
    widths: tuple[int, ...]
    batches: Iterable[Batch] = field(repr=False)
    signed: bool = False  # columns of more than one bit are in two's complement
    size: int | None = None  # if the rows are the 16-byte blocks of a file, its length in bytes

    @property
    def batch_count(self) -> int:
        return -(-self.rows // self.key.parameters.slots)

    def groups(self, wires: int = 0) -> Iterator[list[Batch]]:
        """The batches, as many at a time as leave room for `wires` more ciphertexts each."""
        batches, step = iter(self.batches), _group(self.key, sum(self.widths) + wires)
        for start in range(0, self.batch_count, step):
            if not (group := list(islice(batches, step))):
                raise InputError(f"the table ends at batch {start}: a stream can be read only once")
            yield group


def value_range(width: int, signed: bool = False) -> tuple[int, int]:
    """The least and the greatest value of a column.

    >>> value_range(8), value_range(8, signed=True)
    ((0, 255), (-128, 127))
    """
    low = -(1 << (width - 1)) if signed and width > 1 else 0
    return low, low + (1 << width) - 1


def encrypt_table(
    key: PublicKey | SecretKey,
    rows: Iterable[Iterable[int]],
    bits: int | Iterable[int],
    *,
    signed: bool = False,
    stream: bool = False,
    labels: Sequence[str] = (),
    rng: Random = SYSTEM,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Table:
    """Encrypt any number of rows. `bits` is the width of every column, or a width for each.

    `labels` are what error messages call the rows.

    >>> from dghv import keygen
    >>> from params import TOY
    >>> public, secret = keygen(TOY)
    >>> table = encrypt_table(public, [[n, 12] for n in range(12)], 4)
    >>> both = Circuit.trace(lambda a, b: [[x * y for x, y in zip(a, b)]], [4, 4])
    >>> decrypt_table(secret, evaluate_table(public, both, table))[-5:]
    [[4], [8], [8], [8], [8]]
    """
    public, slots = key.public if isinstance(key, SecretKey) else key, key.parameters.slots
    if public.parameters.moduli:
        raise InputError("a table of bits needs a key whose moduli are all 2")
    rows = list(rows)
    if not all(is_sequence(row) for row in rows):
        raise InputError("each row must be a list of integers, one per column")
    values = [list(row) for row in rows]
    if not values or not values[0]:
        raise InputError("the table is empty")
    given: Any = bits if is_sequence(bits) else [bits] * len(values[0])
    widths = tuple(in_range(width, 1, MAX_WIDTH, "a column's width") for width in given)
    for number, row in enumerate(values):
        label = labels[number] if labels else f"row {number + 1}"
        if len(row) != len(widths):
            raise InputError(f"{label}: there are {len(row)} values for {len(widths)} widths")
        for i, width in enumerate(widths):
            low, high = value_range(width, signed)
            row[i] = x = as_int(row[i], f"{label}, column {i + 1}: a value")
            if not low <= x <= high:
                fault = "negative" if x < low == 0 else "too wide"
                raise InputError(
                    f"{label}, column {i + 1}: {brief(x)} is {fault} "
                    f"for {width} {'signed' if low else 'unsigned'} bits"
                )
    held = sum(widths) * (1 if stream else -(-len(values) // slots))
    require_memory(cost.ciphertext_bytes(public.parameters) * held, "this table")

    def batches() -> Iterator[Batch]:
        tally, step = Tally(progress, len(values)), slots * _group(public, 4 * sum(widths))
        for start in range(0, len(values), step):
            part = [
                [bit for x, width in zip(row, widths, strict=True) for bit in to_bits(x, width)]
                for row in values[start : start + step]
            ]
            groups = split(part, [slots] * -(-len(part) // slots))
            slices = [column for group in groups for column in zip(*group, strict=True)]
            yield from split(key.encrypt_many(slices, rng, jobs), [sum(widths)] * len(groups))
            tally.add(len(part))

    return Table(
        public, len(values), widths, batches() if stream else list(batches()), bool(signed)
    )


def evaluate_table(
    key: PublicKey,
    circuit: Circuit,
    table: Table,
    *,
    stream: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Table:
    """Run a circuit on every row. The result has a column for each of its outputs.

    A `stream` is for saving, so its batches are released as they are made.
    """
    require(key, PublicKey)
    _check_key(key, table)
    if stream:
        key.require_encryption()
    if table.widths != circuit.input_widths:
        wanted, found = (" ".join(map(str, w[:20])) for w in (circuit.input_widths, table.widths))
        raise InputError(f"the circuit's inputs have widths {wanted}, and the columns have {found}")

    def batches() -> Iterator[Batch]:
        tally = Tally(progress, table.batch_count)
        for group in table.groups(len(circuit.gates)):
            planned = plan_for(key, circuit, group)
            gates = cost.seconds(key.parameters, planned.circuit) + 1e-9
            leaving = stream * len(circuit.outputs) * cost.recryption_seconds(key.parameters)
            share = len(group) * gates / (gates + leaving)
            outputs = run(key, planned, group, jobs, tally.part(share))
            if stream:
                flat = [c for batch in outputs for c in batch]
                released = key.release(flat, jobs=jobs, progress=tally.part(len(group) - share))
                outputs = split(released, map(len, outputs))
            yield from outputs

    results = batches() if stream else list(batches())
    return replace(table, key=key, widths=circuit.output_widths, batches=results, size=None)


def decrypt_table(key: SecretKey, table: Table, jobs: int | None = None) -> list[list[int]]:
    """The rows, as lists of integers."""
    require(key, SecretKey)
    _check_key(key.public, table)
    lows = [value_range(width, table.signed)[0] for width in table.widths]
    rows = []
    for group in table.groups():
        slices = key.decrypt_many([c for batch in group for c in batch], jobs)
        for batch in split(slices, map(len, group)):
            for row in zip(*batch, strict=True):
                words = zip(split(row, table.widths), lows, strict=True)
                rows.append([from_bits(word) + 2 * low * word[-1] for word, low in words])
    return rows[: table.rows]


def _group(key: PublicKey, wires: int) -> int:
    return max(1, min(64, _GROUP_BYTES // (wires * cost.ciphertext_bytes(key.parameters))))


def _check_key(key: PublicKey, table: Table) -> None:
    if table.key.fingerprint != key.fingerprint:
        raise KeyMismatchError("the table was made with another key")
