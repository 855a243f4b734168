"""The sum of one private column from each party, row by row."""

import math
from collections.abc import Sequence
from typing import Any

from gmpfhe.computation import compute
from gmpfhe.keys import KeyShare, PublicKeys
from gmpfhe.mpc import Party
from gmpfhe.parameters import Parameters
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike
from sunzi_core.integers import in_range
from sunzi_core.progress import Progress
from sunzi_core.sheets import read_integers, read_sheet, real_parser

TOLERANCE = 1e-3

_MAX_REAL = 10**10  # beyond it, the doubles in SEAL's encoder lose more than the tolerance
_DECIMALS = 6


def sum_parameters(scheme: str) -> Parameters:
    """Parameters for sums alone: integers of 60 bits, or reals well within the tolerance."""
    if scheme == "bgv":
        return Parameters.bgv(depth=0, plain_bits=60)
    return Parameters.ckks(depth=0, scale_bits=79, integer_bits=38, decryptions=4096)


def largest_term(parameters: Parameters, parties: int) -> int:
    """The bound on each party's values under which no sum can wrap."""
    if parameters.scheme == "bgv":
        return parameters.plain_modulus // 2 // parties
    return min((parameters.base_modulus >> parameters.scale_bits) // 4 // parties, _MAX_REAL)


def add_columns(
    party: Party, share: KeyShare, column: Sequence[Any], progress: Progress | None = None
) -> list[Any]:
    """Every party learns each row's sum: exactly under BGV, and within 0.001 under CKKS.

    >>> from gmpfhe import generate_keys, simulate
    >>> def play(party):
    ...     share = generate_keys(party, sum_parameters("ckks"))
    ...     return add_columns(party, share, [1.25, -party.index])
    >>> simulate(play, 3).results[0]
    [3.75, -3.0]
    """
    parameters = share.public.parameters
    limit, error = largest_term(parameters, party.size), None
    if parameters.scheme == "bgv":
        column = [in_range(value, -limit, limit) for value in column]
    else:
        if not all(abs(value) <= limit for value in column):
            raise InputError(f"values must be numbers within ±{limit}")
        error = 2 * math.sqrt(party.size) * parameters.fresh_error(party.size)
        if 8 * parameters.flooded_error(error, party.size) > TOLERANCE:
            raise InputError(f"these keys' scale is too small for sums within {TOLERANCE}")
    party.agree(task="sum", rows=len(column))
    slots = parameters.slots
    vectors = (column[start : start + slots] for start in range(0, len(column), slots))
    parts = compute(party, share, _add, vectors, error=error, progress=progress) or []
    sums = [value for part in parts for value in part.tolist()][: len(column)]
    return sums if error is None else [round(value, _DECIMALS) + 0.0 for value in sums]


def _add(keys: PublicKeys, inputs: list[list[Any]]) -> list[Any]:
    return [keys.evaluator.add_many(terms) for terms in zip(*inputs, strict=True)]


def read_columns(path: PathLike, parameters: Parameters, parties: int | None) -> list[list[Any]]:
    """The columns of a CSV file, as terms of a sum among `parties`: by default, one a column."""
    cells = read_sheet(path, str).rows
    limit = largest_term(parameters, parties or len(cells[0]))
    parse = real_parser(cell for row in cells for cell in row)

    def real(cell: str) -> float:
        if abs(value := parse(cell)) > limit:
            raise ValueError(f"is not a number within ±{limit}")
        return value

    exact = parameters.scheme == "bgv"
    sheet = read_integers(path, -limit, limit) if exact else read_sheet(path, real)
    return [list(column) for column in zip(*sheet.rows, strict=True)]
