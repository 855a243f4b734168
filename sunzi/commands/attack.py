"""`sunzi attack`."""

import argparse
import sys

from sunzi.interface import Commands, Report, add_command


def register(commands: Commands) -> None:
    parser = add_command(commands, "attack", run)
    parser.add_argument("name", metavar="NAME", help="as `sunzi estimate` lists it: hint-mitm, ...")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--public-key", metavar="FILE", help="a DGHV public key")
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
    import attacks
    import dghv
    from attacks.attack import LOG2_HERTZ
    from attacks.catalogue import format_time
    from attacks.files import write_primes
    from params import keys
    from sunzi_core.files import check_writable
    from sunzi_core.progress import timed

    name, limit, seconds = arguments.name, arguments.max_seconds, dict[str, float]()
    check_writable(arguments.out, key=True)
    if arguments.instance is None:
        public = dghv.load_public_key(arguments.public_key)
        cost = keys.forecast(name, public.parameters, limit)
    else:
        instance = attacks.read_instance(arguments.instance)
        cost = attacks.forecast(name, instance.problem, seconds=limit)
    expected = cost.log2_cycles - LOG2_HERTZ
    print(f"{name}: estimated time {format_time(expected)}", file=sys.stderr, flush=True)
    with timed(seconds, "attack"):
        if arguments.instance is None:
            secret = keys.recover_key(name, public, limit)
            dghv.save_secret_key(arguments.out, secret)
            count = len(secret.primes)
        else:
            primes = attacks.solve(name, instance, seconds=limit)
            write_primes(arguments.out, primes)
            count = len(primes)
    return Report(
        {"attack": name, "primes": count, "seconds": seconds | {"estimated": 2**expected}},
        f"found {count} of {count} primes in {seconds['attack']:.3g} s, and wrote {arguments.out}",
    )
