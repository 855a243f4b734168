"""`sunzi attack`."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

from sunzi.interface import Commands, Report, add_command

# An attack's cost, and the call that runs it, writes its result and counts the primes.
_Prepared = tuple[Any, Callable[[], int]]


def register(commands: Commands) -> None:
    parser = add_command(commands, "attack", run)
    parser.add_argument("name", metavar="NAME", help="as `sunzi estimate` lists it: hint-mitm, ...")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--public-key", metavar="FILE", help="a DGHV or DGK public key")
    source.add_argument("--instance", metavar="FILE", help="plain integers, in JSON")
    parser.add_argument(
        "--out", metavar="FILE", required=True, help="the secret key, or the primes"
    )
    parser.add_argument(
        "--max-seconds",
        type=float,
        default=3600,
        metavar="S",
        help="refuse a run that is estimated to take longer (default: 3600)",
    )


def run(arguments: argparse.Namespace) -> Report:
    """Recover the secret of a weak key. The estimated time is stated first."""
    from attacks.attack import LOG2_HERTZ
    from attacks.catalogue import format_time
    from sunzi_core.container import kind_of
    from sunzi_core.files import check_writable
    from sunzi_core.progress import timed

    check_writable(arguments.out, key=True)
    if arguments.instance is not None:
        prepare = _on_instance
    else:
        prepare = _on_dgk if kind_of(arguments.public_key).startswith("DGK") else _on_dghv
    cost, attack = prepare(arguments, arguments.name, arguments.max_seconds)
    expected, seconds = cost.log2_cycles - LOG2_HERTZ, dict[str, float]()
    print(f"{arguments.name}: estimated time {format_time(expected)}", file=sys.stderr, flush=True)
    with timed(seconds, "attack"):
        count = attack()
    return Report(
        {
            "attack": arguments.name,
            "primes": count,
            "seconds": seconds | {"estimated": 2**expected},
        },
        f"found {count} of {count} primes in {seconds['attack']:.3g} s, and wrote {arguments.out}",
    )


def _on_dghv(arguments: argparse.Namespace, name: str, limit: float) -> _Prepared:
    import dghv
    from params import keys

    public = dghv.load_public_key(arguments.public_key)

    def attack() -> int:
        dghv.save_secret_key(arguments.out, keys.recover_key(name, public, limit))
        return public.parameters.slots

    return keys.forecast(name, public.parameters, limit), attack


def _on_dgk(arguments: argparse.Namespace, name: str, limit: float) -> _Prepared:
    import attacks
    import dgk
    import params

    public = dgk.load_public_key(arguments.public_key, insecure=True)

    def attack() -> int:
        dgk.save(params.recover_dgk_key(name, public, limit), arguments.out)
        return 2

    return attacks.forecast(name, params.dgk_instance(public).problem, seconds=limit), attack


def _on_instance(arguments: argparse.Namespace, name: str, limit: float) -> _Prepared:
    import attacks
    from attacks.files import write_primes

    instance = attacks.read_instance(arguments.instance)

    def attack() -> int:
        write_primes(arguments.out, primes := attacks.solve(name, instance, seconds=limit))
        return len(primes)

    return attacks.forecast(name, instance.problem, seconds=limit), attack
