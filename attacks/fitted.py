"""The constants of the `current` model."""

# log2 of the cycles per unit of each attack's formula
CONSTANTS = {
    "orthogonal-lattice": 2.6,
    "diophantine": 2.7,
    "howgrave-graham": 3.5,
    "cohn-heninger": 3.3,
    "brute-force": -0.5,
    "chen-nguyen": 1.5,
    "noise-products": -0.7,
    "ecm": 3.5,
    "hint-mitm": 5.2,
    "hint-lattice": 2.4,
    "hint-full": 2.7,
    "mckee-pinch": -3.0,
    "hidden-subgroup": 0.7,
    "ecm-modulus": 2.0,
}

# log2 of the cycles of the largest run, and the least and most drift per bit beyond it
REACH: dict[str, tuple[float, float, float]] = {}
