"""Products modulo x0, by floating-point FFTs and Barrett reduction.

Operands and results stay in digits. A sum of products shares one reduction, the transforms of x0
and its reciprocal are made once, and the large buffers are reused.

Nothing rests on a bound for the rounding error. Each result r comes with its quotient q, and
Σ a·b = q·x0 + r is checked modulo two primes. One that fails is redone with GMP.
"""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from gmpy2 import mpz

from dghv.fast import digits
from dghv.fast.digits import BITS, Digits, RoundingError

_SPARE_BITS = 48  # an operand may be a sum of very many reduced values
_GUARD = 4  # low digits that are kept when a number is cut, so that the cut costs less than 1
_BATCH_DIGITS = 1 << 16  # short numbers go side by side, up to this many digits in all
_WORKSPACES = 8  # kept by a thread, for batches of different sizes
_CHECK_PRIMES = np.array([4194301.0, 4194287.0])  # small enough for sums of digits to stay exact


def digit_count(gamma: int) -> int:
    """The digits of an operand or a result."""
    return digits.length(gamma + _SPARE_BITS)


class Multiplier:
    """Multiplication modulo x0, for any number of threads.

    >>> Multiplier(10**40 + 3).multiply([(10**39, 10**38)]) == [10**77 % (10**40 + 3)]
    True
    """

    def __init__(self, x0: Any) -> None:
        self.x0 = mpz(x0)
        self.digits = digit_count(self.x0.bit_length())
        self._size = size = digits.transform_size(self.digits + 4 * _GUARD)
        self.lanes = max(1, _BATCH_DIGITS // size)
        self.redone = 0  # sums that the guard sent back to GMP
        self._local, self._tuned = threading.local(), False
        # With B = 2^16, the quotient is (product / B^cut) · reciprocal / B^scale.
        self._cut = max(self.x0.bit_length() // BITS - _GUARD, 0)
        self._scale = 2 * self.digits - self._cut
        reciprocal = (mpz(1) << (2 * self.digits * BITS)) // self.x0
        x0_digits, reciprocal_digits = digits.from_integers([self.x0, reciprocal], size)
        # FFTW's inverse does not divide by its length, so these do.
        self._x0_spectrum = np.fft.rfft(x0_digits, norm="forward")
        self._reciprocal_spectrum = np.fft.rfft(reciprocal_digits, 2 * size, norm="forward")
        self._weights = _powers_of_the_base(size)
        self._x0_residues = self._residues(x0_digits)

    def __reduce__(self) -> tuple[type, tuple[mpz]]:
        return Multiplier, (self.x0,)  # another process makes its own buffers

    def tune(self) -> None:
        """Let FFTW time its algorithms, and remember the best. It pays in a job of minutes."""
        if not self._tuned:
            _Workspace(self.lanes, self._size, "FFTW_MEASURE")
            self._local, self._tuned = threading.local(), True

    def multiply(self, pairs: Sequence[tuple[Any, Any]]) -> list[mpz]:
        """a·b mod x0 for each pair of reduced integers."""
        sides = zip(*pairs, strict=True)
        a, b = (digits.from_integers(side, self.digits).astype(np.int32) for side in sides)
        return self.to_integers(self.sum_of_products([(a, b)]))

    def to_integers(self, rows: Digits) -> list[mpz]:
        return [digits.to_integer(row) % self.x0 for row in rows]

    def sum_of_products(self, pairs: Sequence[tuple[Digits, Digits]]) -> Digits:
        """Σ a·b, row by row, as integers congruent to it and no larger than a few times x0."""
        try:
            return self._by_fft(pairs)
        except RoundingError:
            self.redone += 1
            totals = [mpz(0)] * len(pairs[0][0])
            for a, b in pairs:
                terms = zip(totals, *map(self.to_integers, np.broadcast_arrays(a, b)), strict=True)
                totals = [(total + x * y) % self.x0 for total, x, y in terms]
            return digits.from_integers(totals, self.digits).astype(np.int32)

    def _by_fft(self, pairs: Sequence[tuple[Digits, Digits]]) -> Digits:
        size, space = self._size, self._workspace(len(pairs[0][0]))
        balance = np.zeros((len(space.digits), len(_CHECK_PRIMES)))
        for term, (a, b) in enumerate(pairs):
            product = space.other if term else space.total
            space.load(a)
            a_residues = self._residues(space.digits)
            space.forward(product)
            if a is b:
                balance += a_residues**2 % _CHECK_PRIMES
                product *= product
            else:
                space.load(b)
                balance += a_residues * self._residues(space.digits) % _CHECK_PRIMES
                space.forward(space.spectrum)
                product *= space.spectrum
            if term:
                space.total += product
        np.multiply(space.total, 1 / (2 * size), out=space.spectrum)
        space.backward()

        # Barrett: the top of the product, times the reciprocal, is the quotient give or take one.
        space.round_from(self._cut)
        space.forward(space.spectrum)
        space.spectrum *= self._reciprocal_spectrum
        space.backward()
        space.round_from(self._scale - _GUARD)
        space.digits[:, :-_GUARD] = space.digits[:, _GUARD:]
        space.digits[:, -_GUARD:] = 0
        balance -= self._residues(space.digits) * self._x0_residues

        # The remainder is short, so it is enough to know it modulo B^size − 1. That takes
        # transforms of half the length, and the product's is every other entry of its long one.
        space.forward_half()
        space.half_spectrum *= self._x0_spectrum
        product = np.multiply(space.total[:, ::2], 1 / size, out=space.other[:, : size // 2 + 1])
        np.subtract(product, space.half_spectrum, out=space.half_spectrum)
        space.backward_half()
        space.round_from(0)
        balance -= self._residues(space.digits)
        if (balance % _CHECK_PRIMES).any() or space.digits[:, self.digits :].any():
            raise RoundingError
        return space.digits[:, : self.digits].astype(np.int32)

    def _residues(self, rows: Digits) -> Digits:
        return rows @ self._weights % _CHECK_PRIMES

    def _workspace(self, lanes: int) -> "_Workspace":
        spaces = vars(self._local).setdefault("spaces", {})
        if lanes not in spaces:
            if len(spaces) == _WORKSPACES:
                del spaces[next(iter(spaces))]
            spaces[lanes] = _Workspace(lanes, self._size)
        return spaces[lanes]


def _powers_of_the_base(count: int) -> Digits:
    """B^j modulo each check prime, centred, for j < count."""
    powers, step = np.ones((1, len(_CHECK_PRIMES))), np.full(len(_CHECK_PRIMES), 2.0**BITS)
    while len(powers) < count:
        powers, step = np.vstack([powers, powers * step % _CHECK_PRIMES]), step**2 % _CHECK_PRIMES
    return np.asfortranarray((powers - _CHECK_PRIMES * np.rint(powers / _CHECK_PRIMES))[:count])


class _Workspace:
    """One thread's buffers, and FFTW's plans on them. Transforms read `digits` and write `wide`."""

    def __init__(self, lanes: int, size: int, planning: str = "FFTW_ESTIMATE") -> None:
        import pyfftw

        def plan(source: Digits, target: Digits) -> Any:
            direction = "FFTW_BACKWARD" if np.iscomplexobj(source) else "FFTW_FORWARD"
            return pyfftw.FFTW(source, target, direction=direction, flags=[planning])

        def spectrum(count: int) -> Digits:
            return pyfftw.empty_aligned((lanes, count + 1), complex)

        self._padded, self.wide = (pyfftw.empty_aligned((lanes, 2 * size)) for _ in range(2))
        self.digits, self._carries = self._padded[:, :size], np.empty((lanes, size))
        self.spectrum, self.total, self.other = (spectrum(size) for _ in range(3))
        self.half_spectrum = spectrum(size // 2)
        self._forward = plan(self._padded, self.spectrum)
        self.backward = plan(self.spectrum, self.wide).execute
        self.forward_half = plan(self.digits, self.half_spectrum).execute
        self.backward_half = plan(self.half_spectrum, self.wide[:, :size]).execute
        self._padded[:] = 0  # planning scribbles on it

    def load(self, rows: Digits) -> None:
        self.digits[:, : rows.shape[1]] = digits.carried(rows)
        self.digits[:, rows.shape[1] :] = 0

    def forward(self, spectrum: Digits) -> None:
        """Transform the digits, padded with zeros to twice their length."""
        self._forward.update_arrays(self._padded, spectrum)
        self._forward.execute()

    def round_from(self, start: int) -> None:
        """Turn part of an inverse transform into digits, carrying modulo B^size − 1."""
        rounded, carries = self.digits, self._carries
        np.rint(self.wide[:, start : start + rounded.shape[1]], out=rounded)
        for _ in range(2):
            np.multiply(rounded, 2.0**-BITS, out=carries)
            np.rint(carries, out=carries)
            rounded[:, 1:] += carries[:, :-1]
            rounded[:, 0] += carries[:, -1]
            carries *= 2.0**BITS
            rounded -= carries
