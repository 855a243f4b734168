import dataclasses
import os
import shutil
import time
from functools import cache, reduce
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare, kstest

import gmpfhe
from gmpfhe import KeyShare, Parameters, Party, cnn, ntt, simulate
from gmpfhe.decryption import wide_gaussian
from gmpfhe.generation import throwaway_keys
from gmpfhe.ledger import Ledger
from gmpfhe.mpc import Residues
from gmpfhe.parameters import find_primes
from sunzi_core import seal
from sunzi_core.channels import PeerError, run_parties
from sunzi_core.errors import InputError, KeyMismatchError, NoiseError
from sunzi_core.randomness import Random

CKKS, BGV = Parameters.ckks(depth=1), Parameters.bgv(depth=2, plain_bits=20)
TINY_BGV = Parameters("bgv", 2048, find_primes(2048, [36, 18]), 0, 12289)
SMALL_BGV = Parameters("bgv", 4096, find_primes(4096, [36, 32, 36]), 1, 40961)
ERROR = 1e-13


@cache
def shares_of(parameters, parties=2, **options):
    return simulate(lambda p: gmpfhe.generate_keys(p, parameters, **options), parties).results


def unspent(shares):
    return [dataclasses.replace(s, ledger=Ledger(s.public.fingerprint, s.index)) for s in shares]


def whole_key(shares):
    return reduce(shares[0].public.parameters.ring.add, (share.secret for share in shares))


def decrypt(shares, ciphertext, **options):
    def play(party):
        return gmpfhe.decrypt(party, shares[party.index], ciphertext, **options)

    return simulate(play, len(shares)).results


def small_values(ring, values):
    return ring.centred(ntt.to_coefficients(ring, values)).astype(float)


def test_the_ntt_is_evaluation_at_the_odd_powers_of_the_least_root():
    ring = Residues([97, 193])
    f = ring.random(Random(1), 2, 16)
    values = ntt.to_values(ring, f)
    for q, row, found in zip(ring.moduli, f.tolist(), values.tolist(), strict=True):
        root = min(x for x in range(q) if pow(x, 16, q) == q - 1)
        points = [pow(root, 2 * int(i) + 1, q) for i in seal.bit_reversal(16)]
        assert found == [sum(c * x**k for k, c in enumerate(row)) % q for x in points]
    assert (ntt.to_coefficients(ring, values) == f).all()


@pytest.mark.parametrize(
    ("parameters", "parties", "method"),
    [(CKKS, 3, "own-noise"), (BGV, 2, "own-noise"), (SMALL_BGV, 2, "paper")],
)
def test_stock_seal_uses_the_keys_and_decrypts_with_the_sum_of_the_shares(
    parameters, parties, method, tmp_path
):
    rotations = () if method == "paper" else (1, -2, 0)
    shares = shares_of(parameters, parties, rotations=rotations, method=method)
    keys, ring, context = shares[-1].public, parameters.ring, parameters.context
    secret = whole_key(shares)
    assert set(small_values(ring, secret)) == {-1, 0, 1}
    assert all(abs(small_values(ring, share.secret)).mean() > ring.modulus / 5 for share in shares)

    b, a = ntt.residues_of(keys.data[0], (2, *secret.shape))
    noise = small_values(ring, ring.add(b, ring.multiply(a, secret)))
    expected = 3.2 * (1 if method == "paper" else parties**0.5) * (parameters.plain_modulus or 1)
    assert noise.std() == pytest.approx(expected, rel=0.06)

    loaded = {"public_key": seal.PublicKey(), "relin_keys": seal.RelinKeys()}
    for name, key in loaded.items():
        getattr(keys, name).save(str(tmp_path / name))
        key.load(context, str(tmp_path / name))
    decryptor = seal.Decryptor(context, seal.secret_key(secret, context))
    evaluator, x = seal.Evaluator(context), np.arange(parameters.slots) % 19 - 9

    def slots(ciphertext):
        return keys.encoder.decode(decryptor.decrypt(ciphertext))

    c = seal.Encryptor(context, loaded["public_key"]).encrypt(keys.encode(x))
    square = evaluator.relinearize(evaluator.square(c), loaded["relin_keys"])
    assert np.allclose(slots(square), x * x, atol=1e-8)
    exact = parameters.scheme == "bgv"
    for step in rotations[:2]:
        moved = (evaluator.rotate_rows if exact else evaluator.rotate_vector)(
            c, step, keys.galois_keys
        )
        assert np.allclose(
            slots(moved), np.roll(x.reshape(1 + exact, -1), -step, 1).ravel(), atol=1e-8
        )
    if rotations:
        swap = evaluator.rotate_columns if exact else evaluator.complex_conjugate
        assert np.allclose(slots(swap(c, keys.galois_keys)), np.roll(x, 4096 * exact), atol=1e-8)


def test_every_part_of_every_key_has_an_a_of_its_own():
    keys = shares_of(BGV, 2, rotations=(1, -2, 0), method="own-noise")[0].public
    everything = b"".join(keys.data)
    assert [everything.count(data[-64:]) for data in keys.data] == [1, 1, 1]  # each ends in an a


@pytest.mark.parametrize("parties", [2, 3, 16])
def test_any_number_of_parties_get_the_same_sums(parties):
    reals = Parameters.ckks(depth=0, scale_bits=62, integer_bits=6, decryptions=1)

    def play(party):
        column = [-300, 299] if party.index == 0 else [1, 2] if party.index == 1 else [0, 0]
        keys = (gmpfhe.generate_keys(party, parameters) for parameters in (TINY_BGV, reals))
        return gmpfhe.add_columns(party, next(keys), column), gmpfhe.add_columns(
            party, next(keys), [value / 100 for value in column]
        )

    for exact, close in simulate(play, parties).results:
        assert exact == [-299, 301] and close == pytest.approx([-2.99, 3.01], abs=1e-3)


@pytest.mark.parametrize("parameters", [CKKS, BGV])
def test_one_product_too_many_names_the_depth(parameters):
    shares = unspent(shares_of(parameters))
    keys = shares[0].public
    x = c = keys.encrypt([3, -2])
    for _ in range(parameters.depth):
        c = keys.multiply(x, c)
    power = parameters.depth + 1
    first, second = decrypt(shares, c, error=ERROR, receiver=1)
    assert first is None and second[:3] == pytest.approx([3**power, (-2) ** power, 0], abs=0.01)
    with pytest.raises(NoiseError, match=f"depth of {parameters.depth}"):
        keys.multiply(c, x)


def test_bgv_has_room_to_square_a_sum_of_16_to_its_full_depth():
    keys, decryptor = throwaway_keys(Parameters.bgv(depth=4), 16, [])
    c = keys.evaluator.add_many([keys.encrypt([i - 7]) for i in range(16)])
    for _ in range(4):
        c = keys.multiply(c, c)
    t = keys.parameters.plain_modulus
    assert keys.encoder.decode(decryptor.decrypt(c))[0] % t == pow(8, 16, t)
    assert decryptor.invariant_noise_budget(c) > 3


def test_seal_running_out_of_levels_names_the_depth_too():
    def cube(keys, inputs):
        square = keys.multiply(inputs[0][0], inputs[1][0])
        return [keys.evaluator.square(square)]

    shares = shares_of(CKKS)
    with pytest.raises(NoiseError, match="depth of 1"):
        simulate(lambda p: gmpfhe.compute(p, shares[p.index], cube, [[1]], error=ERROR), 2)


def test_bgv_decrypts_every_slot_until_the_noise_is_too_large_and_then_raises():
    shares = shares_of(TINY_BGV)
    keys, x = shares[0].public, np.arange(2048) * 6 - 6144
    c, doublings = keys.encrypt(x), 0
    with pytest.raises(NoiseError, match="outgrown"):
        for doublings in range(40):
            assert (decrypt(shares, c)[1] == ((x << doublings) + 6144) % 12289 - 6144).all()
            c = keys.evaluator.add(c, c)
    assert doublings > 8


@pytest.mark.parametrize("parameters", [CKKS, TINY_BGV])
def test_a_missing_or_foreign_share_is_an_error(parameters):
    three, two = unspent(shares_of(parameters, 3)), unspent(shares_of(parameters))
    c = three[0].public.encrypt([1])
    with pytest.raises(InputError, match="3 shares, and 2 parties"):
        decrypt(three[:2], c, error=ERROR)
    with pytest.raises(KeyMismatchError, match="share of party"):
        decrypt([three[0], three[1], three[1]], c, error=ERROR)
    with pytest.raises(NoiseError, match="another one"):
        decrypt(two, c, error=ERROR)
    with pytest.raises(PeerError, match="disagrees on 'key'"):
        decrypt([two[0], shares_of(parameters, 2, rotations=())[1]], c, error=ERROR)


def solve_for_the_key(keys, ciphertext, slots):
    """Li and Micciancio's recovery: re-encode the answer, and divide c0 + c1·s − c0 by c1."""
    ring, shape = Residues(keys.parameters.primes[:1]), (-1, keys.parameters.degree)
    c0, c1 = ntt.residues_of(ciphertext.to_string(), (2, ciphertext.coeff_modulus_size(), 8192))
    answer = keys.encoder.encode_complex(slots, ciphertext.scale())
    noisy = seal.coefficients(answer, answer.coeff_count()).view(np.int64).reshape(shape)
    inverse = ring.reduce([pow(c, -1, ring.modulus) for c in c1[0].tolist()])
    return ring.multiply(ring.subtract(noisy[:1], c0[:1]), inverse)


def test_an_unflooded_decryption_gives_the_key_away_and_a_flooded_one_does_not(monkeypatch):
    shares = shares_of(CKKS)
    keys, secret = shares[0].public, whole_key(shares)[:1]
    decoder = keys.encoder

    class WholeAnswer:  # all that a party sees: the imaginary parts as well
        encode, encode_complex, decode = (
            decoder.encode,
            decoder.encode_complex,
            decoder.decode_complex,
        )

    c = keys.encrypt([0.0])
    monkeypatch.setitem(vars(keys), "encoder", WholeAnswer)
    flooded = decrypt(unspent(shares), c, error=0)[0]
    monkeypatch.setattr(
        gmpfhe.decryption, "wide_gaussian", lambda _, ring, n, s: ring.reduce([0] * n)
    )
    bare = decrypt(unspent(shares), c, error=0)[0]
    assert (solve_for_the_key(keys, c, bare) == secret).all()
    assert not (solve_for_the_key(keys, c, flooded) == secret).any()
    fresh = CKKS.fresh_error(2)
    assert np.sqrt(np.mean(abs(bare) ** 2)) == pytest.approx(fresh, rel=0.1)
    sigma = (12 * 256) ** 0.5 * 2**20 * fresh
    assert flooded.real.std() == pytest.approx(sigma * (2 * 8192 / 2) ** 0.5, rel=0.1)


@pytest.mark.parametrize("sigma", [2.0**20, 2.0**24.1, 2.0**90])
def test_a_wide_flood_is_gaussian_down_to_its_lowest_bits(sigma):
    values = CKKS.ring.centred(wide_gaussian(Random(1), CKKS.ring, 4000, sigma))
    assert kstest(values.astype(float) / sigma, "norm").pvalue > 0.01
    for shift in range(0, int(np.log2(sigma)) - 6, 4):
        assert chisquare(np.bincount((values >> shift & 15).astype(int))).pvalue > 1e-4


def test_the_budget_survives_a_restart_and_a_repeat_is_free(tmp_path):
    shares = unspent(shares_of(Parameters.ckks(depth=0, decryptions=2)))
    keys = shares[0].public
    a, b, c = (keys.encrypt([value]) for value in (1, 2, 3))
    first = decrypt(shares, a, error=ERROR)[0]
    for share in shares:
        share.save(tmp_path / str(share.index))

    def restarted(ciphertext, error=ERROR):
        def play(party):
            share = KeyShare.load(tmp_path / str(party.index))
            return gmpfhe.decrypt(party, share, ciphertext, error=error)

        return simulate(play, 2, processes=True).results[1]

    assert restarted(b)[0] == pytest.approx(2, abs=0.01)
    assert (restarted(a, error=2 * ERROR) == first).all()
    shifted = decrypt(shares, keys.evaluator.add_plain(a, keys.encode([5])), error=ERROR)[0]
    assert np.allclose(shifted[1:], first[1:], rtol=0, atol=1e-12)
    for attempt in (lambda: restarted(c), lambda: decrypt(shares, c, error=ERROR)):
        with pytest.raises(gmpfhe.BudgetError, match="budget of 2"):
            attempt()
    with pytest.raises(InputError, match="double its budget"):
        shares[0].save(tmp_path / "copy")
    assert {(tmp_path / "0" / name).stat().st_mode & 0o777 for name in ("share.key", "ledger")} == {
        0o600
    }
    (tmp_path / "0" / "ledger").unlink()
    with pytest.raises(gmpfhe.BudgetError, match="missing"):
        restarted(a)


def test_a_forked_party_cannot_spend_a_budget_that_is_only_in_memory():
    shares = shares_of(CKKS)
    c = shares[0].public.encrypt([1])
    with pytest.raises(InputError, match="save the share"):
        simulate(lambda p: gmpfhe.decrypt(p, shares[p.index], c, error=ERROR), 2, processes=True)


@pytest.mark.parametrize(
    ("leave", "message"),
    [(lambda: os._exit(1), "party 2.* died"), (lambda: time.sleep(1.5), "party . ")],
)
def test_a_party_that_drops_out_spoils_no_share(leave, message, tmp_path):
    shares = unspent(shares_of(CKKS, 3))
    c = shares[0].public.encrypt([4.5])
    for share in shares:
        share.save(tmp_path / str(share.index))
    saved = {path: path.read_bytes() for path in tmp_path.rglob("*.key")}

    def play(channels):
        party = Party(channels)
        if party.index == 2:  # at the last moment, when the others have spent their budgets
            party.open = lambda *_: (leave(), os._exit(1))
        for channel in channels.values():
            channel.timeout = 1
        return gmpfhe.decrypt(party, shares[party.index], c, error=ERROR)

    with pytest.raises(PeerError, match=message):
        run_parties([play] * 3, processes=True)
    assert saved == {path: path.read_bytes() for path in saved}
    again = [KeyShare.load(tmp_path / str(i)) for i in range(3)]
    assert decrypt(again, c, error=ERROR)[2][0] == pytest.approx(4.5, abs=0.01)
    assert [len(share.ledger) for share in again] == [1, 1, 1]


def test_files_of_version_1_still_decrypt(tmp_path):
    shutil.copytree(Path(__file__).with_name("version1"), tmp_path, dirs_exist_ok=True)
    shares = [KeyShare.load(tmp_path / str(i)) for i in range(2)]
    assert decrypt(shares, shares[1].public.encrypt([7, -8]))[0][:2].tolist() == [7, -8]
    assert len(shares[0].ledger) == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Parameters.ckks(depth=20), "128-bit security"),
        (lambda: Parameters("ckks", 16384, find_primes(16384, [60] * 8), 5, 0, 60, 1), "refuses"),
        (lambda: Parameters("bgv", 2048, TINY_BGV.primes, 0, 257), "plain modulus"),
        (lambda: shares_of(TINY_BGV)[0].public.encrypt([6145]), "between -6144 and 6144"),
        (lambda: shares_of(TINY_BGV)[0].public.encrypt([0.5]), "integer"),
        (lambda: shares_of(CKKS)[0].public.encrypt([1e9]), "within"),
        (lambda: shares_of(CKKS)[0].public.encrypt([np.nan]), "within"),
        (lambda: shares_of(CKKS)[0].public.galois_keys, "without rotations"),
        (lambda: decrypt(shares_of(CKKS), shares_of(CKKS)[0].public.encrypt([1])), "rehearse"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_the_encrypted_network_scores_as_a_literal_one():
    network = cnn.Network(side=5, kernel=2, stride=2, channels=5, hidden=9, classes=3)
    generator, parameters = np.random.default_rng(1), cnn.parameters()
    model = [(generator.normal(0, 0.3, s), generator.normal(0, 0.3, s[0])) for s in network.shapes]
    images = generator.random((network.batch(parameters) + 1, 5, 5))
    steps = network.rotations(parameters)

    def literal(image):
        (kernels, bias), first, second = model
        x = [
            (image[i : i + 2, j : j + 2].ravel() @ kernel + b) ** 2
            for kernel, b in zip(kernels, bias, strict=True)
            for i in (0, 2)
            for j in (0, 2)
        ]
        return second[0] @ (first[0] @ x + first[1]) ** 2 + second[1]

    def play(party):
        share = gmpfhe.generate_keys(party, parameters, rotations=steps)
        return network.classify(party, share, [model, images][party.index], 1e-13)

    nothing, scores = simulate(play, 2).results
    expected = np.array(list(map(literal, images)))
    assert nothing is None and np.allclose(scores, expected, rtol=0, atol=0.002)
    assert np.allclose(network.layers(model, images)[-1], expected)


def test_a_rehearsal_bounds_the_error_under_joint_keys():
    def function(keys, inputs):
        return [keys.evaluator.rotate_vector(inputs[0][0], 1, keys.galois_keys)]

    shares = shares_of(CKKS, 3, rotations=(1, -2, 0), method="own-noise")
    keys, bound = shares[0].public, gmpfhe.rehearse(CKKS, function, [[[0.0]], [], []], [1])
    decryptor = seal.Decryptor(keys.context, seal.secret_key(whole_key(shares), keys.context))
    [c] = function(keys, [[keys.encrypt([0.0])]])
    error = np.sqrt(np.mean(abs(keys.encoder.decode_complex(decryptor.decrypt(c))) ** 2))
    assert bound / 20 < error < bound
