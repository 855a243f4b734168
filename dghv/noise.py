"""Public bounds on noise, and the constraints on a parameter set (Sections 3.2 and 4.2).

The noise of a slot is the centred residue [c mod p_j], plaintext included. Every bound here is an
integer that holds in the worst case, with no tail. The bound of a sum or a product is the sum or
the product of the bounds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import comb

from dghv.adder import top_bit
from dghv.parameters import ERROR_FREE, HALF, MODULAR, PRECISION, Parameters
from sunzi_core.errors import NoiseError

# Bits for the XORs around an AND of recrypted ciphertexts. With fewer, AES needs more recryptions.
ROOM_FOR_SUMS = 24
_FLOOD_BITS = 48  # by which a flood exceeds the noise that it hides


def secret_encryption(parameters: Parameters) -> int:
    """The bound on Q·r + m, for |r| < 2^ρ and 0 ≤ m < Q."""
    return (parameters.largest_modulus << parameters.rho) - 1


def embedding(parameters: Parameters) -> int:
    """The bound on Σ m_i·x′_i."""
    return parameters.slots * (parameters.largest_modulus - 1) * secret_encryption(parameters)


def public_encryption(parameters: Parameters, extra: int = 0) -> int:
    """The bound on equation (3) or (6), if its widest multipliers have `extra` more bits."""
    p = parameters
    zeros = p.tau << (p.alpha + p.zero_noise_bits)
    if p.variant != ERROR_FREE:
        return embedding(p) + p.largest_modulus * (zeros << extra)
    spreaders = ((p.slots << p.rho) + (1 << p.rho_prime)) << (p.alpha_prime + extra)
    return embedding(p) + p.largest_modulus * (zeros + spreaders)


def flooding_margin(parameters: Parameters) -> int:
    """The bits by which a flood's bound exceeds the noise that it hides."""
    if parameters.variant == ERROR_FREE:
        return _FLOOD_BITS
    return _FLOOD_BITS + parameters.tau.bit_length() // 2 + 2  # its τ terms mostly cancel


def flooding_bits(parameters: Parameters) -> int:
    """The `extra` bits with which an encryption of zero floods a recrypted ciphertext."""
    if not parameters.box:
        return 0
    wanted = min(
        recryption(parameters) << (flooding_margin(parameters) + 1), limit(parameters) >> 2
    )
    return max(0, wanted.bit_length() - public_encryption(parameters).bit_length())


@lru_cache(maxsize=64)
def recryption(parameters: Parameters) -> int:
    """The bound on a recrypted ciphertext."""
    sigma = (parameters.key_modulus << parameters.rho) - 1
    if parameters.recryption == MODULAR:  # |binomial(S, 16)| is largest for the most negative S
        return comb(16 * parameters.hint_size * sigma + HALF + 15, 16) + 1
    # Each bit that the adders take is a sum of half a box at most.
    halves = ((box.stop - box.start) // 2 for box in parameters.boxes)
    return top_bit([half * sigma + 1] * (PRECISION + 1) for half in halves) + 1


def limit(parameters: Parameters) -> int:
    """The most noise that a ciphertext may have.

    Decryption needs less than p/2. Recryption needs less than p/32, because rounding fifteen z_i
    takes 15/32 of the half; a 64th of that is set aside for the z_i being inexact before rounding.
    """
    if parameters.box:
        return 63 << (parameters.eta - 12)
    return (1 << (parameters.eta - 2)) - 1


def to_recrypt(
    parameters: Parameters, operation: Callable[[int, int], int], a: int, b: int
) -> tuple[bool, bool]:
    """Which operands, given their bounds, must be recrypted to keep the result within the limit."""
    most = limit(parameters)
    if operation(a, b) <= most:
        return False, False
    if parameters.box:
        low = recryption(parameters)
        for first, second in ((a >= b, a < b), (True, True)):
            if operation(low if first else a, low if second else b) <= most:
                return first, second
    raise NoiseError(
        f"the noise could reach {operation(a, b).bit_length()} bits, "
        f"and this key allows {most.bit_length()} and cannot recrypt"
    )


def smallest_eta(parameters: Parameters, degree: int = 2, room: int = ROOM_FOR_SUMS) -> int:
    """The least η for products of `degree` ciphertexts, with `room` bits for sums of them.

    With a hint those ciphertexts are recrypted ones, and the result depends on ρ, the slots and the
    box alone. Without one they are public-key encryptions, so it depends on γ/τ too.
    """
    each = recryption(parameters) if parameters.box else public_encryption(parameters)
    needed = each**degree << room
    for eta in range(needed.bit_length(), needed.bit_length() + 8):
        trial = replace(parameters, eta=eta, gamma=parameters.gamma + parameters.slots * eta)
        if needed <= limit(trial):
            break
    return eta


@dataclass(frozen=True)
class Constraint:
    """`have ≥ need`, for correct results or (if not `for_correctness`) for the security proof."""

    name: str
    formula: str
    have: int
    need: int
    for_correctness: bool

    @property
    def met(self) -> bool:
        return self.have >= self.need


def constraints(parameters: Parameters) -> list[Constraint]:
    """The paper's constraints on a set. Key generation insists on those for correctness.

    The rest of Section 4.2 (ρ′, α, α′) holds by the way `Parameters` derives those values.

    >>> from params import SMALL
    >>> [(c.name, c.have, c.need) for c in constraints(SMALL) if not c.met]
    [('leftover hash lemma modulo the lattice', 661, 3567)]
    """
    p, rows = parameters, []
    if p.box:
        need = smallest_eta(p, room=1)
        rows.append(Constraint("recryption", "eta > 2 * recrypted noise", p.eta, need, True))
    if not p.tau:
        return rows
    # Twice the noise, so that a fresh ciphertext can be added to one that leaves its maker.
    need = public_encryption(p).bit_length() + p.eta - limit(p).bit_length() + 2
    rows.insert(0, Constraint("public-key encryption", "eta > fresh noise", p.eta, need, True))
    name, formula = "leftover hash lemma", "alpha * tau >= gamma + lambda"
    rows.append(Constraint(name, formula, p.alpha * p.tau, p.gamma + p.level, False))
    if p.variant == ERROR_FREE:
        name, formula = f"{name} modulo the lattice", "tau >= slots * (rho' + 2) + lambda"
        rows.append(Constraint(name, formula, p.tau, p.slots * (p.rho_prime + 2) + p.level, False))
    return rows
