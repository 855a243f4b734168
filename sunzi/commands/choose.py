"""`sunzi choose`."""

import argparse

from sunzi.commands.estimate import add_table_options, integer
from sunzi.interface import Commands, Report, add_command, add_group


def register(commands: Commands) -> None:
    group = add_group(commands, "choose", "Find the fastest parameters that reach a level.")
    dghv, dgk = add_command(group, "dghv", run_dghv), add_command(group, "dgk", run_dgk)
    for parser in (dghv, dgk):
        parser.add_argument(
            "--security", type=integer, metavar="BITS", required=True, help="16-256"
        )
        parser.add_argument("--slots", type=integer, metavar="K", help="default: chosen too")
        add_table_options(parser)
    dghv.add_argument("--memory", metavar="SIZE", help="such as 16GB; default: no limit")
    dghv.add_argument(
        "--depth", type=integer, default=1, help="least levels of products between recryptions"
    )
    dghv.add_argument("--no-recrypt", action="store_true", help="no hint: --depth is all there is")
    dghv.add_argument("--moduli", type=integer, nargs="+", default=(), metavar="Q", help="per slot")
    dghv.add_argument("--variant", type=str.lower, choices=["error-free", "decisional"])
    dghv.add_argument("--recryption", type=str.lower, choices=["binary", "modular"])
    dghv.add_argument(
        "--blocks", type=integer, metavar="N", help="be fastest on so many AES blocks"
    )
    dghv.add_argument("--provable", action="store_true", help="meet the proof's bound on tau")
    dghv.add_argument("--out", metavar="FILE", help="save the set, for --params")
    dgk.add_argument("--bits", type=integer, default=64, metavar="L", help="of each input (64)")


def run_dghv(arguments: argparse.Namespace) -> Report:
    """A batch DGHV set, with its predicted key size, memory and AES time."""
    import params

    chosen = params.choose(
        arguments.security,
        arguments.model,
        slots=arguments.slots,
        depth=arguments.depth,
        memory=arguments.memory,
        variant=arguments.variant,
        moduli=arguments.moduli,
        recrypt=not arguments.no_recrypt,
        provable=arguments.provable,
        recryption=arguments.recryption,
        blocks=arguments.blocks,
    )
    if arguments.out is not None:
        params.save(arguments.out, chosen.parameters)
    return Report(chosen.to_dict(), chosen.table(arguments.format, arguments.cite))


def run_dgk(arguments: argparse.Namespace) -> Report:
    """The modulus, subgroups and slots of a packed DGK key."""
    import params

    chosen = params.choose_dgk(
        arguments.security, arguments.model, bits=arguments.bits, slots=arguments.slots
    )
    return Report(chosen.to_dict(), chosen.table(arguments.format, arguments.cite))
