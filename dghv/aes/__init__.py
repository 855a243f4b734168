"""Homomorphic AES-128 (Section 6)."""

from dghv.aes.circuits import byte_wise_permutations, cipher, key_schedule

__all__ = ["byte_wise_permutations", "cipher", "key_schedule"]
