"""Homomorphic AES-128 (Section 6)."""

from dghv.aes.circuits import byte_wise_permutations, cipher, key_schedule
from dghv.aes.modes import encrypt, encrypt_file
from dghv.aes.transciphering import encrypt_key, to_bytes, transcipher

__all__ = [
    "byte_wise_permutations",
    "cipher",
    "encrypt",
    "encrypt_file",
    "encrypt_key",
    "key_schedule",
    "to_bytes",
    "transcipher",
]
