"""From a DGK public key to the factoring problem that it poses, and on to its secret key."""

import attacks
import dgk
from attacks import FactoringInstance
from attacks.catalogue import HOUR


def dgk_instance(public: dgk.PublicKey) -> FactoringInstance:
    """A key as plain integers, for `estimate` or `attacks.solve`."""
    return FactoringInstance(public.n, public.u, public.h, public.subgroup_bits)


def recover_dgk_key(name: str, public: dgk.PublicKey, seconds: float = HOUR) -> dgk.SecretKey:
    """Run an attack on a public key, unless it is estimated to take over `seconds`.

    >>> thesis = dgk.Parameters.choose(64, 32, modulus_bits=1024, insecure=True)
    >>> public = dgk.keygen(thesis).public
    >>> recover_dgk_key("mckee-pinch", public).decrypt(public.encrypt([4, 2]))
    [4, 2]
    """
    factor, _ = attacks.solve(name, dgk_instance(public), seconds=seconds)
    return dgk.SecretKey.from_factor(public, factor)
