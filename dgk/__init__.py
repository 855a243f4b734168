"""Packed DGK, with comparison, argmax and private classification.

After Mikhail Volkhov, "Techniques, Software, and Applications for Packed Partially Homomorphic
Encryption" (2019). Section and protocol numbers in this package are that thesis's. `docs/dgk.md`
covers the schemes, and `docs/dgk-protocols.md` the protocols.
"""

from dgk.dft import DftPacking
from dgk.models import score_tolerance
from dgk.packed import Vector
from dgk.packing import CrtPacking
from dgk.parameters import Parameters
from dgk.protocols.argmax import argmax_client, argmax_server
from dgk.protocols.classify import classify_client, classify_server
from dgk.protocols.compare import (
    compare_client,
    compare_raw_client,
    compare_raw_server,
    compare_server,
)
from dgk.protocols.keys import (
    PublicKeys,
    SecretKeys,
    generate_keys,
    load_keys,
    receive_keys,
    save_keys,
    send_keys,
)
from dgk.protocols.slots import permute_client, permute_server, reveal_client, reveal_server
from dgk.scheme import PublicKey, SecretKey, keygen
from dgk.storage import load_public_key, load_secret_key, load_vector, save
from dgk.unpacked import PaillierPublicKey, PaillierSecretKey, gm_keygen

__all__ = [
    "CrtPacking",
    "DftPacking",
    "PaillierPublicKey",
    "PaillierSecretKey",
    "Parameters",
    "PublicKey",
    "PublicKeys",
    "SecretKey",
    "SecretKeys",
    "Vector",
    "argmax_client",
    "argmax_server",
    "classify_client",
    "classify_server",
    "compare_client",
    "compare_raw_client",
    "compare_raw_server",
    "compare_server",
    "generate_keys",
    "gm_keygen",
    "keygen",
    "load_keys",
    "load_public_key",
    "load_secret_key",
    "load_vector",
    "permute_client",
    "permute_server",
    "receive_keys",
    "reveal_client",
    "reveal_server",
    "save",
    "save_keys",
    "score_tolerance",
    "send_keys",
]
