import pytest

import attacks
import dgk
import params
from sunzi_core import moduli
from sunzi_core.errors import InputError


@pytest.mark.parametrize("slots", [1, 16, 31, 46])
def test_no_dgk_key_is_rated_below_the_level_asked_for(slots):
    rated = 0
    for level in range(16, 257, 4):
        try:
            p = dgk.Parameters.choose(64, slots, security=level, insecure=level < 112)
        except InputError:
            continue
        problem = attacks.Factoring(p.modulus_bits, p.u.bit_length(), p.subgroup_bits)
        assert params.estimate(problem).security >= level
        rated += 1
    assert rated > 30


def test_the_default_keys_have_128_bits():
    assert params.estimate(params.dgk_instance(dgk.keygen().public)).security >= 128
    assert (
        params.estimate(attacks.Factoring(moduli.modulus_size(None, None, False))).security >= 128
    )


def test_the_thesis_key_falls_to_the_command(cli):
    cli.json("dgk", "keygen", "--out", "k", "--modulus-bits", 1024, "--slots", 32, "--insecure")
    cli.json("attack", "mckee-pinch", "--public-key", "k/public.key", "--out", "found")
    found, real = (
        dgk.load_secret_key(cli.folder / f, insecure=True) for f in ("found", "k/secret.key")
    )
    assert found.decrypt(real.encrypt([7, 0, 100])) == [7, 0, 100]
    assert "hint-mitm" in cli.error(
        "attack", "hint-mitm", "--public-key", "k/public.key", "--out", "x"
    )


def test_a_default_key_is_refused_as_hopeless(cli):
    dgk.save(dgk.keygen().public, cli.folder / "public.key")
    assert "would take about" in cli.error(
        "attack", "mckee-pinch", "--public-key", "public.key", "--out", "x"
    )
