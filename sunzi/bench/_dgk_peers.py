"""The libraries that `sunzi bench dgk` is measured against, in milliseconds of CPU time."""

import sys
import time
import warnings
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import gmpy2

from sunzi.bench._dgk_runs import check, cpu_ms
from sunzi_core.randomness import SYSTEM


def installed() -> bool:
    """Look for the peers, also in the folder where `make peers` puts them."""
    sys.path.append(str(Path(sys.prefix, "peers")))
    return all(find_spec(package) for package in ("tno", "lightphe", "phe"))


def tno(modulus_bits: int, width: int) -> tuple[float, float]:
    """One DGK key generation, and a comparison, with the package's default parameters."""
    from tno.mpc.encryption_schemes.dgk import DGK
    from tno.mpc.encryption_schemes.paillier import Paillier

    paillier = Paillier.from_security_parameter(key_length=modulus_bits)
    u, start = int(gmpy2.next_prime(1 << width + 2)), time.process_time()
    dgk = DGK.from_security_parameter(v_bits=160, n_bits=modulus_bits, u=u, full_decryption=False)
    keygen = 1000 * (time.process_time() - start)
    with warnings.catch_warnings(action="ignore"):  # that the randomness was not made in advance
        comparison = median(_tno_comparison(paillier, dgk, width) for _ in range(9))
        paillier.shut_down()
        dgk.shut_down()
    return keygen, comparison


def _tno_comparison(paillier: Any, dgk: Any, width: int) -> float:
    """The steps of its `perform_secure_comparison`, without its network or worker processes."""
    from tno.mpc.protocols.secure_comparison import Initiator as A
    from tno.mpc.protocols.secure_comparison import KeyHolder as B

    def sent(*ciphertexts: Any) -> None:
        for ciphertext in ciphertexts:
            ciphertext.randomize()

    x, y = int(SYSTEM.bits(width)), int(SYSTEM.bits(width))
    x_enc, y_enc, start = (
        paillier.unsafe_encrypt(x),
        paillier.unsafe_encrypt(y),
        time.process_time(),
    )
    z_enc, r = A.step_1(x_enc, y_enc, width, paillier)
    sent(z_enc)
    z, beta = B.step_2(z_enc, width, paillier)
    d, betas = B.step_4a(z, dgk, paillier, width), B.step_4b(beta, width, dgk)
    sent(d, *betas)
    alpha, d = A.step_3(r, width), A.step_4c(d, r, dgk, paillier)
    w, alpha_tilde = A.step_4e(r, alpha, A.step_4d(alpha, betas), d, paillier)
    s, delta_a = A.step_4g()
    c = A.step_4i(A.step_4h(s, alpha, alpha_tilde, d, betas, A.step_4f(w), delta_a, dgk), dgk)
    sent(*c)
    zeta_1, zeta_2, delta_b = B.step_5(z, width, B.step_4j(c, dgk), paillier)
    sent(zeta_1, zeta_2, delta_b)
    result = A.step_7(zeta_1, zeta_2, r, width, A.step_6(delta_a, delta_b), paillier)
    spent = 1000 * (time.process_time() - start)
    check(paillier.decrypt(result) == (x <= y))
    return spent


def lightphe_argmax(modulus_bits: int, width: int, columns: int = 5) -> float:
    """Each comparison of an argmax."""
    from lightphe import LightPHE

    system = LightPHE(algorithm_name="Damgard-Geisler-Kroigaard", key_size=modulus_bits)
    values = [int(SYSTEM.bits(width)) for _ in range(columns)]
    encrypted = [system.encrypt(value) for value in values]
    system.decrypt(encrypted[0])  # builds its table of logarithms, which is not counted
    start = time.process_time()
    index = system.evaluate_argmax(encrypted, bit_length=width, client=system.answer_argmax)
    spent = 1000 * (time.process_time() - start)
    check(system.decrypt(index) == values.index(max(values)))
    return spent / (columns - 1)


def phe_encryption(n: int) -> float:
    """One encryption, with gmpy2."""
    import phe

    key = phe.PaillierPublicKey(n)
    return median(cpu_ms(lambda: key.encrypt(12345)) for _ in range(21))
