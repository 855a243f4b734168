"""Threshold levelled GHS over GF(2^8) slots, and AES on it. INSECURE: the ring has degree 128.

>>> from gmpfhe import simulate
>>> from sunzi_core.randomness import Random
>>> def play(party):  # one seed gives both parties the same ciphertext
...     share = generate_keys(party, depth=1, insecure=True)
...     c = share.public.encrypt(bytes(range(16)), Random(1))
...     return decrypt(party, share, [c * c + 1])[0][:4].hex()
>>> simulate(play, 2, processes=True).results
['01000504', '01000504']
"""

from gmpfhe.ghs.aes import DEPTH as AES_DEPTH
from gmpfhe.ghs.aes import encrypt_blocks
from gmpfhe.ghs.threshold import decrypt, generate_keys

__all__ = ["AES_DEPTH", "decrypt", "encrypt_blocks", "generate_keys"]
