"""AES-128 as circuits, in the two bitslicings of Section 6.

A block is a big-endian 128-bit number, given least significant bit first, as in Bristol Fashion.
The paper's state has 16 bytes, and byte 4c + r stands in column c and row r.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from dghv.aes.sbox import sbox
from sunzi_core.circuits import Circuit, Permutation, Wire, split

ROUNDS = 10

Bits = list[Any]

# After each of these, byte i of the state is the former byte PERMUTATION[i].
_SHIFT_ROWS = [(i + 4 * (i % 4)) % 16 for i in range(16)]
_UP_ONE_ROW = [i - i % 4 + (i + 1) % 4 for i in range(16)]
_UP_TWO_ROWS = [i - i % 4 + (i + 2) % 4 for i in range(16)]


def _xor(first: Sequence[Any], *others: Sequence[Any]) -> Bits:
    return [sum(rest, start=bit) for bit, *rest in zip(first, *others, strict=True)]


def _double(byte: Bits) -> Bits:
    """Multiply by X modulo X^8 + X^4 + X^3 + X + 1."""
    b0, b1, b2, b3, b4, b5, b6, b7 = byte
    return [b7, b0 + b7, b1, b2 + b7, b3 + b7, b4, b5, b6]


def _mix(above: Bits, pair: Bits, opposite_pair: Bits) -> Bits:
    """MixColumns for one byte: 2a + 3b + c + d, from b, a + b and c + d."""
    return _xor(_double(pair), above, opposite_pair)


def _to_bytes(block: Bits) -> list[Bits]:
    return split(block, [8] * 16)[::-1]


def _to_block(state: list[Bits]) -> Bits:
    return [bit for byte in reversed(state) for bit in byte]


def _state_wise_round(block: Bits, last: bool) -> Bits:
    substituted = [sbox(byte) for byte in _to_bytes(block)]
    state = [substituted[i] for i in _SHIFT_ROWS]
    if not last:
        above = [state[i] for i in _UP_ONE_ROW]
        pairs = list(map(_xor, state, above))
        state = list(map(_mix, above, pairs, [pairs[i] for i in _UP_TWO_ROWS]))
    return _to_block(state)


def byte_wise_permutations(slots: int) -> list[Permutation]:
    """The three permutations that a key needs for byte-wise AES, which has 16 slots per block."""
    used = slots - slots % 16
    return [
        tuple(j - j % 16 + moves[j % 16] if j < used else j for j in range(slots))
        for moves in (_SHIFT_ROWS, [_SHIFT_ROWS[i] for i in _UP_ONE_ROW], _UP_TWO_ROWS)
    ]


def _byte_wise_round(byte: Bits, last: bool, permutations: list[Permutation]) -> Bits:
    shift_rows, shift_rows_and_up_one, up_two = permutations
    substituted = sbox(byte)
    state = [bit.recrypt(shift_rows) for bit in substituted]
    if last:
        return state
    above = [bit.recrypt(shift_rows_and_up_one) for bit in substituted]
    pair = _xor(state, above)
    return _mix(above, pair, [bit.recrypt(up_two) for bit in pair])


@cache
def round_circuit(last: bool, byte_wise_slots: int | None = None) -> Circuit:
    """A round, up to its AddRoundKey.

    It is state-wise, with one block per slot, unless it is given the number of slots for a
    byte-wise layout. Then the state is one byte wide, and 16 neighbouring slots hold a block.
    """
    if byte_wise_slots is None:
        return Circuit.trace(lambda block: [_state_wise_round(block, last)], [128])
    permutations = byte_wise_permutations(byte_wise_slots)
    return Circuit.trace(lambda byte: [_byte_wise_round(byte, last, permutations)], [8])


@cache
def cipher() -> Circuit:
    """The state-wise circuit from a block and eleven round keys to the encrypted block.

    >>> round_keys = key_schedule().evaluate(0x000102030405060708090A0B0C0D0E0F)
    >>> hex(cipher().evaluate(0x00112233445566778899AABBCCDDEEFF, *round_keys)[0])
    '0x69c4e0d86a7b0430d8cdb78070b4c55a'
    """

    def encrypt(block: list[Wire], *round_keys: list[Wire]) -> list[Bits]:
        state = _xor(block, round_keys[0])
        for number, round_key in enumerate(round_keys[1:], 1):
            state = _xor(_state_wise_round(state, number == ROUNDS), round_key)
        return [state]

    return Circuit.trace(encrypt, [128] * (ROUNDS + 2))


@cache
def key_schedule() -> Circuit:
    """The circuit from a key to its eleven round keys."""

    def expand(key: list[Wire]) -> list[Bits]:
        schedule = _to_bytes(key)
        constant = [1, 0, 0, 0, 0, 0, 0, 0]
        for _ in range(ROUNDS):
            # Every later round key sums these, so they are recrypted before they spread.
            word = [[bit.recrypt() for bit in sbox(schedule[i])] for i in (-3, -2, -1, -4)]
            word[0] = _xor(word[0], constant)
            constant = [bit % 2 for bit in _double(constant)]
            for _ in range(4):
                word = list(map(_xor, word, schedule[-16:-12]))
                schedule += word
        return [_to_block(round_key) for round_key in split(schedule, [16] * (ROUNDS + 1))]

    return Circuit.trace(expand, [128])
