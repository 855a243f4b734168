"""The paper's applications (section 5.2). They take encrypted numbers and plain integers alike."""

from collections.abc import Sequence
from typing import Any

from sunzi_core.errors import InputError


def matrix_product(a: Sequence[Sequence[Any]], b: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The product of two matrices, given as rows.

    >>> matrix_product([[1, 2]], [[3], [4]])
    [[11]]
    """
    if any(len(row) != len(b) for row in a) or len({len(row) for row in b}) != 1:
        raise InputError("the matrices' shapes do not fit")
    columns = list(zip(*b, strict=True))
    return [[sum(x * y for x, y in zip(row, c, strict=True)) for c in columns] for row in a]


def polynomial(coefficients: Sequence[Any], x: Any) -> Any:
    """A polynomial at x, term by term. The constant coefficient comes first.

    >>> polynomial([1, 2, 3], 10)
    321
    """
    return sum(c * x**i for i, c in enumerate(coefficients))


def horner(coefficients: Sequence[Any], x: Any) -> Any:
    """The same by Horner's rule.

    >>> horner([1, 2, 3], 10)
    321
    """
    value = 0
    for c in reversed(coefficients):
        value = value * x + c
    return value
