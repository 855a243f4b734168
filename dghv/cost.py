"""What a parameter set costs in bytes and in time, before anything is made.

Times are for one core of the machine of `docs/aes.md`, to which the constants are fitted.
"""

from math import log2

from dghv.compression import correction_length
from dghv.fast import digits
from dghv.fast.matrices import TILE_COLUMNS, TILE_ROWS
from dghv.fast.recryption import bytes_per_ciphertext
from dghv.parameters import BINARY, Parameters
from dghv.squashing import hint_length
from sunzi_core.circuits import Circuit, Op
from sunzi_core.machine import job_count

_INTERPRETER_BYTES = 300_000_000
_BYTES_PER_DIGIT_OF_WORKSPACE = 200  # a thread's transforms
_AES_WIRES = 1000


def ciphertext_bytes(parameters: Parameters) -> int:
    return 2 * digits.length(parameters.gamma)


def public_key_bytes(parameters: Parameters, permutations: int = 0) -> int:
    """The size of a compressed public key, in memory and as a file.

    >>> from params import SMALL
    >>> round(public_key_bytes(SMALL) / 1e6)
    14
    """
    p = parameters
    count = sum(p.element_counts) + (1 + permutations) * p.hint_size
    first_box = p.slots * hint_length(p) if p.box else 0
    return 2 * (count * correction_length(p) + first_box) + p.gamma // 8


def keygen_bytes(parameters: Parameters, permutations: int = 0) -> int:
    """The memory to make a key: the key, the CRT's basis, and a batch of transforms per thread."""
    basis = 2 * parameters.slots * correction_length(parameters)
    work = 8 * 64 * max(digits.length(parameters.gamma), 1 << 18)
    return public_key_bytes(parameters, permutations) + basis + job_count() * work


def evaluation_bytes(parameters: Parameters, wires: int, jobs: int | None = None) -> int:
    """The least memory, beside the key, for a circuit that keeps this many wires alive."""
    length = digits.length(parameters.gamma)
    per_thread = length * _BYTES_PER_DIGIT_OF_WORKSPACE + 4 * TILE_ROWS * min(length, TILE_COLUMNS)
    recrypting = 3 * bytes_per_ciphertext(parameters) if parameters.box else 0
    return ciphertext_bytes(parameters) * wires + job_count(jobs) * per_thread + recrypting


def aes_bytes(parameters: Parameters, byte_wise: bool = False, jobs: int | None = None) -> int:
    """The least memory for a whole run of AES, from key generation on."""
    permutations, wires = (3, _AES_WIRES // 16) if byte_wise else (0, _AES_WIRES)
    evaluating = public_key_bytes(parameters, permutations) + evaluation_bytes(
        parameters, wires, jobs
    )
    return _INTERPRETER_BYTES + max(keygen_bytes(parameters, permutations), evaluating)


def product_seconds(parameters: Parameters) -> float:
    """One modular product by FFT."""
    return 2.1e-10 * parameters.gamma * log2(parameters.gamma)


def recryption_seconds(parameters: Parameters) -> float:
    """One recryption in a batch."""
    products, per_bit = (35, 4e-11) if parameters.recryption == BINARY else (5, 8e-12)
    return (
        products * product_seconds(parameters) + per_bit * parameters.hint_size * parameters.gamma
    )


def seconds(parameters: Parameters, circuit: Circuit) -> float:
    """A circuit whose recryptions are placed."""
    return circuit.count(Op.AND) * product_seconds(parameters) + circuit.count(
        Op.RECRYPT
    ) * recryption_seconds(parameters)


def aes_seconds(parameters: Parameters) -> float:
    """One batch of state-wise AES on one core: 2320 recryptions and 5120 ANDs."""
    return 2320 * recryption_seconds(parameters) + 5120 * product_seconds(parameters)
