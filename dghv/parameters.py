"""The parameters of batch DGHV (Sections 3.2, 4.2 and 5.1)."""

from dataclasses import dataclass

from sunzi_core.errors import InputError
from sunzi_core.integers import in_range

BOXES = 15  # θ: the hint's boxes, from each of which a slot's secret picks one entry
PRECISION = 4  # n: the bits of each z_i after the binary point
HALF = 1 << (PRECISION - 1)  # adding it turns rounding to nearest into taking the top bit

BINARY = "binary"  # the paper's recryption, in 45 products
MODULAR = "modular"  # the key's bits are encrypted modulo 32, for five products and more noise

ERROR_FREE = "error-free"  # Section 4
DECISIONAL = "decisional"  # Section 3

_LEAST = {
    "level": 1,
    "slots": 1,
    "rho": 1,
    "eta": 16,
    "gamma": 1,
    "tau": 0,
    "box": 0,
    "factor_bits": 16,
}


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """A parameter set. `dghv.constraints` says whether it decrypts; `params` says how safe it is.

    >>> toy = Parameters(level=42, slots=10, rho=26, eta=988, gamma=160_000, tau=188, box=10)
    >>> toy.hint_size, toy.alpha
    (150, 852)
    """

    level: int  # λ: the margin, in bits, of the statistical arguments; not a measure of security
    slots: int  # ℓ
    rho: int  # ρ: bits of the noise in a secret-key encryption
    eta: int  # η: bits of each secret prime p_j
    gamma: int  # γ: bits of the public modulus x0, and so of a ciphertext
    tau: int  # τ: encryptions of zero in the public key; 0 if only the secret key encrypts
    box: int = 0  # entries in each secret box of the hint; 0 for no hint, and so no recryption
    factor_bits: int = 256  # bits of the primes that make up q0 = x0 / ∏ p_j
    moduli: tuple[int, ...] = ()  # Q_j: each slot's plaintext modulus; empty when all are 2
    variant: str = ERROR_FREE
    recryption: str = BINARY

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            object.__setattr__(self, name, in_range(getattr(self, name), least, 1 << 100, name))
        moduli = tuple(in_range(q, 2, 1 << 65536, "a plaintext modulus") for q in self.moduli)
        object.__setattr__(self, "moduli", moduli if set(moduli) - {2} else ())
        if self.variant not in (ERROR_FREE, DECISIONAL):
            raise InputError(f"the variant must be {ERROR_FREE!r} or {DECISIONAL!r}")
        if self.recryption not in (BINARY, MODULAR):
            raise InputError(f"the recryption must be {BINARY!r} or {MODULAR!r}")
        if moduli and len(moduli) != self.slots:
            raise InputError(f"{len(moduli)} moduli were given for {self.slots} slots")
        if self.rho >= self.eta:
            raise InputError(f"rho ({self.rho}) must be below eta ({self.eta})")
        if self.gamma < (least := self.slots * self.eta + 2 * self.factor_bits):
            raise InputError(
                f"gamma ({self.gamma}) must be at least slots * eta + 2 * factor_bits ({least})"
            )
        if self.box == 1:
            raise InputError("a box of one entry hides nothing: box must be 0, or at least 2")
        if self.box and self.moduli:
            raise InputError("recryption needs every modulus to be 2: set box to 0")

    @property
    def slot_moduli(self) -> tuple[int, ...]:
        """Q_0, …, Q_(ℓ−1), written out."""
        return self.moduli or (2,) * self.slots

    @property
    def largest_modulus(self) -> int:
        return max(self.moduli, default=2)

    @property
    def rho_prime(self) -> int:
        """ρ′: Section 4 gives the x_i more noise than the other elements."""
        return self.rho + self.level

    @property
    def zero_noise_bits(self) -> int:
        """Bits of the r_ij in the encryptions of zero."""
        return self.rho_prime - 1 if self.variant == ERROR_FREE else self.rho

    @property
    def alpha(self) -> int:
        """α: bits of the multipliers b_i, the fewest with α·τ ≥ γ + λ."""
        return -(-(self.gamma + self.level) // max(self.tau, 1))

    @property
    def alpha_prime(self) -> int:
        """α′: bits of the multipliers of the Π_i, in Section 4."""
        return self.alpha + self.level

    @property
    def element_counts(self) -> tuple[int, int, int]:
        """How many x_i, x′_i and Π_i the public key has."""
        units = self.slots if self.tau else 0
        return self.tau, units, units if self.variant == ERROR_FREE else 0

    @property
    def key_modulus(self) -> int:
        """The plaintext modulus of the σ_i."""
        return 2 if self.recryption == BINARY else 2 << PRECISION

    @property
    def kappa(self) -> int:
        """κ: bits of each y_i after the binary point."""
        return self.gamma + 64

    @property
    def boxes(self) -> list[range]:
        """The hint's indices, box by box. The first box is public: slot j takes its entry j."""
        if not self.box:
            return []
        starts = range(self.slots, self.hint_size, self.box)
        return [range(self.slots), *(range(start, start + self.box) for start in starts)]

    @property
    def hint_size(self) -> int:
        """Θ: the number of y_i."""
        return self.slots + (BOXES - 1) * self.box if self.box else 0
