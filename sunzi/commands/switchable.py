"""`sunzi switchable keygen|eval|server|proxy`."""

import argparse
import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from sunzi import parties
from sunzi.interface import Commands, Report, add_command, add_group, progress
from sunzi_core.errors import InputError
from sunzi_core.progress import timed

if TYPE_CHECKING:
    from sunzi_core.channels import Channel
    from switchable import SecretKey, Share


def register(commands: Commands) -> None:
    group = add_group(commands, "switchable", "Arithmetic across clouds that do not collude.")
    parser = add_command(group, "keygen", keygen)
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the keys")
    _add_key_options(parser)

    parser = add_command(group, "eval", evaluate)
    # Otherwise argparse takes an expression such as -x+1 for an unknown option.
    parser._negative_number_matcher = re.compile("-[^-]")
    parser.add_argument("expression", help="of integers, names, + - * ^ and brackets")
    parser.add_argument(
        "--in", dest="input", required=True, metavar="CSV", help="its header names the variables"
    )
    parser.add_argument(
        "--encoding",
        choices=("split", "paper"),
        default="split",
        help="paper is faster, but shows each input's Jacobi symbol and whether it is zero",
    )
    parser.add_argument("--keys", metavar="DIR", help="from sunzi switchable keygen (default: new)")
    _add_key_options(parser)
    parties.add_party_options(parser, listen=False)

    for name, run in (("server", server), ("proxy", proxy)):
        parser = add_command(group, name, run)
        parser.add_argument("--share", required=True, metavar="FILE", help="this cloud's share")
        parser.add_argument("--insecure", action="store_true", help="allow keys below 2048 bits")
        if run is server:
            parser.add_argument(
                "--proxy",
                nargs=2,
                action="append",
                required=True,
                metavar=("[HOST:]PORT", "KEY"),
                help="a proxy's address and public key: once for each, in the order of the shares",
            )
        parties.add_party_options(parser, connect=False)


def _add_key_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clouds", type=int, metavar="N", help="server and proxies (default: 2)")
    parser.add_argument("--security", type=int, metavar="BITS", help="the level (default: 128)")
    parser.add_argument("--modulus-bits", type=int, metavar="N", help="the size of the modulus")
    parser.add_argument("--insecure", action="store_true", help="allow keys below 2048 bits")


def _clouds(arguments: argparse.Namespace) -> int:
    from switchable.keys import check_clouds

    return check_clouds(2 if arguments.clouds is None else arguments.clouds)


def _generate(arguments: argparse.Namespace) -> "SecretKey":
    from switchable import keygen

    size = {"security": arguments.security, "insecure": arguments.insecure}
    with progress("safe primes") as move:
        return keygen(arguments.modulus_bits, progress=move, **size)


def keygen(arguments: argparse.Namespace) -> Report:
    """Make the client's DIR/public.key and secret.key, and server.key, proxy-1.key and so on."""
    from switchable import save_keys, share
    from switchable.storage import key_files

    key_files(arguments.out, clouds := _clouds(arguments))
    secret = _generate(arguments)
    files = list(map(str, save_keys(secret, share(secret, clouds), arguments.out)))
    return Report({"files": files, "modulus_bits": secret.public.bits}, "\n".join(files))


def evaluate(arguments: argparse.Namespace) -> Report:
    """Have the clouds evaluate an expression on each encrypted row.

    This is the client. With --connect it uses a running server, and else starts the clouds here.
    """
    from sunzi_core.moduli import modulus_size
    from switchable import load_secret_key, run_clouds, share
    from switchable.expressions import parse
    from switchable.table import read_rows, table_bound, table_client, table_server

    alone, clouds = parties.is_alone(arguments), _clouds(arguments)
    if alone and (arguments.keys is None or arguments.clouds is not None):
        raise InputError("--connect needs --keys, whose shares have fixed the number of --clouds")
    expression = parse(arguments.expression)
    rows, seconds = read_rows(arguments.input, expression), {"keygen": 0.0}
    if arguments.keys is None:
        bits = modulus_size(arguments.modulus_bits, arguments.security, arguments.insecure)
        table_bound(expression, rows, bits)
        with timed(seconds, "keygen"):
            secret = _generate(arguments)
    else:
        secret = load_secret_key(Path(arguments.keys, "secret.key"), insecure=arguments.insecure)
        bits = modulus_size(secret.public.bits, arguments.security, arguments.insecure)
        if arguments.modulus_bits not in (None, bits):
            raise InputError(f"the key has {bits} bits, not {arguments.modulus_bits}")
        table_bound(expression, rows, bits)

    def client(channel: "Channel") -> list[int]:
        with progress("rows") as move:
            return table_client(channel, secret, expression, rows, arguments.encoding, move)

    if alone:
        with parties.open_channel(arguments) as channel, timed(seconds, "protocol"):
            result = client(channel)
        sent = channel.traffic.bytes_sent
    else:
        timing = parties.timing(arguments)
        run = run_clouds(share(secret, clouds), table_server, client, processes=True, **timing)
        result, sent, seconds["protocol"] = run.results[-1], run.bytes_sent, run.seconds
    data = {"result": result, "bytes_sent": sent, "seconds": seconds}
    return Report(data, "\n".join(map(str, result)))


def _cloud_share(arguments: argparse.Namespace) -> "Share":
    from switchable import load_share

    parties.is_alone(arguments)  # refuses a cloud with no --identity or --peer
    return load_share(arguments.share, insecure=arguments.insecure)


def server(arguments: argparse.Namespace) -> Report:
    """Be the server for one run of eval. It listens for the client, who is its --peer."""
    from sunzi_core.channels import Identity, connect
    from switchable.server import Server, check_server
    from switchable.table import table_server

    share, seconds = _cloud_share(arguments), {"keygen": 0.0}
    check_server(share, len(arguments.proxy))
    with parties.open_channel(arguments) as client, ExitStack() as stack:
        identity = Identity.load(arguments.identity)
        options = {"traffic": client.traffic, **parties.timing(arguments)}
        proxies = [
            stack.enter_context(connect(address, identity, key, peer=f"proxy {i}", **options))
            for i, (address, key) in enumerate(arguments.proxy, 1)
        ]
        with timed(seconds, "protocol"), Server(share, proxies) as cloud:
            rows = table_server(cloud, client)
    data = {"result": None, "bytes_sent": client.traffic.bytes_sent, "seconds": seconds}
    return Report(data, f"served {rows} rows")


def proxy(arguments: argparse.Namespace) -> Report:
    """Be a proxy for one run of eval. It listens for the server, who is its --peer."""
    from switchable.proxy import check_proxy, serve_proxy

    share, seconds = _cloud_share(arguments), {"keygen": 0.0}
    check_proxy(share)
    with parties.open_channel(arguments, "the server") as channel, timed(seconds, "protocol"):
        serve_proxy(channel, share)
    data = {"result": None, "bytes_sent": channel.traffic.bytes_sent, "seconds": seconds}
    return Report(data, "served the server")
