"""The published sets of batch DGHV: Table 1 of the paper, and its authors' unprinted `toy` row.

The paper leaves the size of the factors of q0 at λ², which would take hours to generate. Ours put
ECM on them beyond each set's claimed level.
"""

from dataclasses import replace

from dghv.parameters import Parameters

TOY = Parameters(
    level=42, slots=10, rho=26, eta=988, gamma=160_000, tau=188, box=10, factor_bits=192
)
SMALL = Parameters(
    level=52, slots=37, rho=41, eta=1558, gamma=900_000, tau=661, box=37, factor_bits=192
)
MEDIUM = Parameters(
    level=62, slots=138, rho=56, eta=2128, gamma=4_600_000, tau=2410, box=138, factor_bits=256
)
LARGE = Parameters(
    level=72, slots=531, rho=71, eta=2698, gamma=21_000_000, tau=8713, box=531, factor_bits=320
)

PUBLISHED = {"toy": TOY, "small": SMALL, "medium": MEDIUM, "large": LARGE}

_BYTE_WISE_SLOTS = {TOY: 16, SMALL: 48, MEDIUM: 144, LARGE: 528}  # Table 2(a)


def byte_wise(parameters: Parameters) -> Parameters:
    """A published set with the slots that the paper gives it for byte-wise AES; any other as it is.

    >>> byte_wise(SMALL).slots
    48
    """
    return replace(parameters, slots=_BYTE_WISE_SLOTS.get(parameters, parameters.slots))
