"""Batch fully homomorphic encryption over the integers.

The paper is by Cheon, Coron, Kim, Lee, Lepoint, Tibouchi and Yun (Eurocrypt 2013).
"""

from dghv.ciphertext import Ciphertext
from dghv.ciphertext_files import load, save
from dghv.evaluation import evaluate
from dghv.generation import keygen
from dghv.key_files import (
    load_public_key,
    load_secret_key,
    save_keys,
    save_public_key,
    save_secret_key,
)
from dghv.keys import PublicKey, SecretKey
from dghv.large_integers import coprime_moduli, encrypt_integers, mean_and_variance
from dghv.noise import constraints
from dghv.parameters import Parameters
from dghv.permutations import permute, rotate, rotations, select
from dghv.planning import plan
from dghv.tables import decrypt_table, encrypt_table, evaluate_table
from sunzi_core.bristol import read_bristol
from sunzi_core.circuits import Circuit
from sunzi_core.errors import NoiseError
from sunzi_core.randomness import Random

__all__ = [
    "Ciphertext",
    "Circuit",
    "NoiseError",
    "Parameters",
    "PublicKey",
    "Random",
    "SecretKey",
    "constraints",
    "coprime_moduli",
    "decrypt_table",
    "encrypt_integers",
    "encrypt_table",
    "evaluate",
    "evaluate_table",
    "keygen",
    "load",
    "load_public_key",
    "load_secret_key",
    "mean_and_variance",
    "permute",
    "plan",
    "read_bristol",
    "rotate",
    "rotations",
    "save",
    "save_keys",
    "save_public_key",
    "save_secret_key",
    "select",
]
