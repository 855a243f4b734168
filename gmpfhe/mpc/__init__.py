"""The generic MPC: additive shares, for semi-honest parties of whom all but one may collude."""

from gmpfhe.mpc.arithmetic import multiply, polynomial, square
from gmpfhe.mpc.conversion import by_polynomial, by_rotation, lift, to_bits
from gmpfhe.mpc.party import Party, simulate
from gmpfhe.mpc.rings import Z2, Residues
from gmpfhe.mpc.sampling import fixed_weight, gaussian, ternary

__all__ = [
    "Z2",
    "Party",
    "Residues",
    "by_polynomial",
    "by_rotation",
    "fixed_weight",
    "gaussian",
    "lift",
    "multiply",
    "polynomial",
    "simulate",
    "square",
    "ternary",
    "to_bits",
]
