"""`sunzi gmpfhe keygen|sum`."""

import argparse
import re
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sunzi import parties
from sunzi.interface import Commands, Report, add_command, add_group, progress
from sunzi_core.errors import InputError
from sunzi_core.progress import Progress, timed

if TYPE_CHECKING:
    from gmpfhe import Parameters, Party


def register(commands: Commands) -> None:
    group = add_group(commands, "gmpfhe", "Threshold CKKS and BGV from generic MPC.")
    making, adding = add_command(group, "keygen", keygen), add_command(group, "sum", add)
    for parser in (making, adding):
        parser.add_argument("--scheme", required=True, choices=("bgv", "ckks"))
    making.add_argument("--out", required=True, metavar="DIR", help="party I gets DIR/party-I")
    making.add_argument("--parties", type=int, metavar="N", help="how many start here (default: 2)")
    making.add_argument(
        "--depth", type=int, default=0, help="products in a row (default: 0, with room for sums)"
    )
    making.add_argument(
        "--rotations", type=int, nargs="+", default=[], metavar="STEP", help="for Galois keys"
    )
    making.add_argument(
        "--method",
        choices=("own-noise", "paper"),
        default="own-noise",
        help="each party adds its own noise (the default), or they sample it inside the MPC",
    )
    adding.add_argument("--in", dest="input", required=True, metavar="CSV", help="the values")
    adding.add_argument("--keys", metavar="DIR", help="from sunzi gmpfhe keygen (default: new)")
    for parser in (making, adding):
        options = parser.add_argument_group(
            "parties", "Without --member, all the parties start here, as local processes."
        )
        options.add_argument(
            "--member",
            action="append",
            metavar="KEY@[HOST:]PORT",
            help="a party's public key and first port: one for each, in the same order everywhere",
        )
        parties.add_link_options(options)


def keygen(arguments: argparse.Namespace) -> Report:
    """Make joint keys, of which each party saves its own share."""
    import gmpfhe
    from gmpfhe.keys import check_folder

    here, count = _roles(arguments, 2 if arguments.parties is None else arguments.parties)
    if arguments.parties not in (None, count):
        raise InputError(f"--parties is {arguments.parties}, but {count} members are listed")
    parameters = gmpfhe.sum_parameters(arguments.scheme)
    if arguments.depth:
        parameters = getattr(gmpfhe.Parameters, arguments.scheme)(arguments.depth)
    folders = {i: _folder(arguments.out, i) for i in here}
    for folder in folders.values():
        check_folder(folder)

    def play(party: "Party", move: Progress | None) -> dict[str, float]:
        seconds = {"keygen": 0.0}
        with timed(seconds, "keygen"):
            options = {"rotations": arguments.rotations, "method": arguments.method}
            share = gmpfhe.generate_keys(party, parameters, progress=move, **options)
        share.save(folders[party.index])
        party.agree(saved=share.public.fingerprint)  # the key is of no use unless all have it
        return seconds

    seconds, traffic = _run(arguments, here, count, play)
    names = list(map(str, folders.values()))
    data = {"folders": names, "degree": parameters.degree, **traffic, "seconds": seconds}
    return Report(data, "\n".join(names))


def add(arguments: argparse.Namespace) -> Report:
    """The sum of each row, where each party holds one column. All of them learn the sums.

    BGV is exact on integers, and CKKS is within 0.001 on reals.
    """
    import gmpfhe
    from gmpfhe.sums import read_columns

    alone = _roles(arguments, 2) if arguments.member else None
    parameters = _sum_parameters(arguments, alone[0][0] if alone else 0)
    columns = read_columns(arguments.input, parameters, alone[1] if alone else None)
    found = f"{arguments.input} has {len(columns)} column{'s' * (len(columns) > 1)}"
    if alone and len(columns) > 1:
        raise InputError(f"{found}, and a party that starts alone holds one")
    if not alone and not 2 <= len(columns) <= 16:
        raise InputError(f"{found}, and a sum takes one from each of 2 to 16 parties")
    here, count = alone or _roles(arguments, len(columns))

    def play(party: "Party", move: Progress | None) -> tuple[list[Any], dict[str, float]]:
        seconds = {"keygen": 0.0}
        if arguments.keys is None:
            with timed(seconds, "keygen"):
                share = gmpfhe.generate_keys(party, parameters)
        else:
            share = gmpfhe.KeyShare.load(_folder(arguments.keys, party.index))
        with timed(seconds, "protocol"):
            sums = gmpfhe.add_columns(party, share, columns[here.index(party.index)], move)
        return sums, seconds

    (sums, seconds), traffic = _run(arguments, here, count, play)
    return Report({"result": sums, **traffic, "seconds": seconds}, "\n".join(map(str, sums)))


def _folder(root: str, index: int) -> Path:
    return Path(root, f"party-{index}")


def _sum_parameters(arguments: argparse.Namespace, index: int) -> "Parameters":
    import gmpfhe

    if arguments.keys is None:
        return gmpfhe.sum_parameters(arguments.scheme)
    parameters = gmpfhe.KeyShare.load(_folder(arguments.keys, index)).public.parameters
    if parameters.scheme != arguments.scheme:
        raise InputError(f"{arguments.keys} holds keys for {parameters.scheme}")
    return parameters


def _members(arguments: argparse.Namespace) -> list[tuple[str, str, int]]:
    """Each party's public key, its host with a colon (or nothing), and its first port."""
    members = []
    for text in arguments.member:
        if not (match := re.fullmatch(r"([0-9a-f]{64})@(.+:|)([1-9][0-9]{0,4})", text.lower())):
            raise InputError(f"{text!r:.100} is not a member: write KEY@PORT or KEY@HOST:PORT")
        members.append((match[1], match[2], int(match[3])))
    return members


def _roles(arguments: argparse.Namespace, local: int) -> tuple[list[int], int]:
    """The numbers of the parties that start here, and how many there are in all."""
    from sunzi_core.channels import Identity
    from sunzi_core.channels.local import MAX_PARTIES
    from sunzi_core.integers import in_range

    if (arguments.member is None) != (arguments.identity is None):
        raise InputError("a party that starts alone needs both --identity and --member")
    count = len(arguments.member) if arguments.member else local
    in_range(count, 2, MAX_PARTIES, "the number of parties")
    if arguments.member is None:
        return list(range(count)), count
    keys = [key for key, _, _ in _members(arguments)]
    if len(set(keys)) < count:
        raise InputError("two members have the same key")
    if (ours := Identity.load(arguments.identity).public) not in keys:
        raise InputError(f"no member has our public key, {ours}")
    return [keys.index(ours)], count


def _run(
    arguments: argparse.Namespace,
    here: list[int],
    count: int,
    protocol: Callable[["Party", Progress | None], Any],
) -> tuple[Any, dict[str, int]]:
    """The result of the first party that starts here, and the traffic of all that do."""
    from gmpfhe import Party, simulate
    from sunzi_core.channels import Identity, Traffic, connect, listen

    index, timing = here[0], parties.timing(arguments)

    def play(party: Party) -> Any:
        with progress("gmpfhe") if party.index == index else nullcontext() as move:
            return protocol(party, move)

    if arguments.member is None:
        run = simulate(play, count, processes=True, **timing)
        return run.results[0], {"bytes_sent": run.bytes_sent, "rounds": run.rounds}
    members, identity = _members(arguments), Identity.load(arguments.identity)
    traffic, channels = Traffic(), {}
    with ExitStack() as stack:
        # Of two parties the later one listens, at its first port plus the earlier one's number.
        for j in (j for j in range(count) if j != index):
            _, host, port = members[max(index, j)]
            link = f"{host}{port + min(index, j)}", identity, members[j][0]
            begin = listen if j < index else connect
            channel = begin(*link, peer=f"party {j}", traffic=traffic, **timing)
            channels[j] = stack.enter_context(channel)
        result = play(Party(channels))
    return result, {"bytes_sent": traffic.bytes_sent, "rounds": traffic.rounds}
