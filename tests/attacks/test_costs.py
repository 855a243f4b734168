"""The formulas, against published figures and against the stored runs."""

import json
from math import log2
from pathlib import Path

import pytest

from attacks import ATTACKS, ApproximateGCD, Factoring, Goal, ecm

RUNS = json.loads((Path(__file__).parents[2] / "experiments" / "calibration.json").read_text())


def cycles(name, problem):
    return ATTACKS[name].cost(problem, Goal()).log2_cycles


@pytest.mark.parametrize("name", [name for name, attack in ATTACKS.items() if attack.run])
def test_the_model_predicts_its_runs_within_two_bits(name):
    errors = {False: [], True: []}
    for rung in RUNS[name]:
        kind = ApproximateGCD if "rho" in rung["problem"] else Factoring
        errors[rung["held_out"]].append(cycles(name, kind(**rung["problem"])) - rung["log2_cycles"])
    assert abs(sum(errors[False]) / len(errors[False])) < 0.02  # the stored constant is the fit
    assert max(map(abs, errors[True])) < 2


def test_ecm_follows_the_table_of_its_manual():
    curves = (74, 214, 430, 904, 2350, 4480, 7553, 17769, 42017, 69408)
    bounds = (11e3, 5e4, 25e4, 1e6, 3e6, 11e6, 43e6, 11e7, 26e7, 85e7)
    for digits, count, bound in zip(range(20, 70, 5), curves, bounds, strict=True):
        model = ecm.effort(round(digits * log2(10)))
        assert model == pytest.approx((log2(bound), log2(count)), abs=0.7)


@pytest.mark.parametrize(("bits", "core_years"), [(795, 900), (829, 2700)])
def test_the_sieve_matches_the_records(bits, core_years):
    record = log2(core_years * 365.25 * 86400 * 2.1e9)
    assert cycles("number-field-sieve", Factoring(bits)) == pytest.approx(record, abs=0.3)


def test_more_primes_help_the_attacker():
    one, many = (ApproximateGCD(41, 1558, 900_000, primes, box=37) for primes in (1, 63))
    assert cycles("brute-force", one) - cycles("brute-force", many) == pytest.approx(5)
    assert cycles("chen-nguyen", one) - cycles("chen-nguyen", many) == pytest.approx(2.5, abs=0.2)
    for name in ("ecm", "hint-lattice", "hint-mitm", "orthogonal-lattice"):
        assert cycles(name, many) <= cycles(name, one)
