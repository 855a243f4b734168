"""Batch fully homomorphic encryption over the integers.

The paper is by Cheon, Coron, Kim, Lee, Lepoint, Tibouchi and Yun (Eurocrypt 2013).
"""

from dghv.ciphertext import Ciphertext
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
from dghv.noise import constraints
from dghv.parameters import Parameters
from dghv.planning import plan

__all__ = [
    "Ciphertext",
    "Parameters",
    "PublicKey",
    "SecretKey",
    "constraints",
    "evaluate",
    "keygen",
    "load_public_key",
    "load_secret_key",
    "plan",
    "save_keys",
    "save_public_key",
    "save_secret_key",
]
