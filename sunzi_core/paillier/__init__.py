"""Paillier encryption: keys and residues, signed and fixed-point numbers, and pheutil's files.

>>> from sunzi_core import paillier
>>> secret = paillier.keygen(2048)
>>> price = paillier.encrypt(secret.public, -2.5)
>>> paillier.decrypt(secret, 4 * price + 1)
-9.0
"""

from sunzi_core.paillier.files import load_number, load_public_key, load_secret_key, save
from sunzi_core.paillier.keys import PublicKey, SecretKey, keygen
from sunzi_core.paillier.numbers import Number, decrypt, encrypt

__all__ = [
    "Number",
    "PublicKey",
    "SecretKey",
    "decrypt",
    "encrypt",
    "keygen",
    "load_number",
    "load_public_key",
    "load_secret_key",
    "save",
]
