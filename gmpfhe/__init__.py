"""GMPFHE: threshold CKKS and BGV from generic MPC (Zhu, Ding and Huang). See `docs/gmpfhe.md`.

The parties make keys inside an MPC, stock SEAL encrypts and evaluates, and they decrypt together.
"""

from gmpfhe.computation import compute, rehearse
from gmpfhe.decryption import decrypt
from gmpfhe.generation import generate_keys
from gmpfhe.keys import KeyShare, PublicKeys
from gmpfhe.ledger import BudgetError
from gmpfhe.mpc import Party, simulate
from gmpfhe.parameters import Parameters
from gmpfhe.sums import add_columns, sum_parameters

__all__ = [
    "BudgetError",
    "KeyShare",
    "Parameters",
    "Party",
    "PublicKeys",
    "add_columns",
    "compute",
    "decrypt",
    "generate_keys",
    "rehearse",
    "simulate",
    "sum_parameters",
]
