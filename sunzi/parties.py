"""The options by which a protocol command starts one of its parties alone."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from sunzi_core.errors import InputError

if TYPE_CHECKING:
    from sunzi_core.channels import Channel


def add_party_options(
    parser: argparse.ArgumentParser, *, listen: bool = True, connect: bool = True
) -> None:
    """Add --listen, --connect, --identity, --peer, --timeout and --delay.

    A command that never connects is a service, and must listen.
    """
    about = "Unless this party is given an address, all of them start here, as local processes."
    group = parser.add_argument_group("parties", about if connect else None)
    role = group.add_mutually_exclusive_group(required=not connect)
    parser.set_defaults(listen=None, connect=None)
    if listen:
        role.add_argument("--listen", metavar="[HOST:]PORT", help="serve here (default: loopback)")
    if connect:
        role.add_argument("--connect", metavar="[HOST:]PORT", help="be the client")
    group.add_argument("--peer", metavar="KEY", help="the other party's public key")
    add_link_options(group)


def add_link_options(group: argparse._ArgumentGroup) -> None:
    """Add --identity, --timeout and --delay, which serve any number of parties."""
    group.add_argument("--identity", metavar="FILE", help="our key, from sunzi identity")
    group.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS", help="longest wait (default: 60)"
    )
    group.add_argument(
        "--delay", type=float, default=0, metavar="MS", help="latency to add to each message"
    )


def is_alone(arguments: argparse.Namespace) -> bool:
    """Whether we are one party, whose peer was started elsewhere."""
    alone = arguments.listen is not None or arguments.connect is not None
    if alone and None in (arguments.identity, arguments.peer):
        raise InputError("a party that starts alone needs --identity and --peer")
    if not alone and (arguments.identity or arguments.peer):
        raise InputError("--identity and --peer go with --listen or --connect")
    return alone


def timing(arguments: argparse.Namespace) -> dict[str, Any]:
    """The channels' `timeout` and `delay`."""
    return {"timeout": arguments.timeout, "delay": arguments.delay / 1000}


def open_channel(arguments: argparse.Namespace, caller: str = "the client") -> "Channel":
    """The link of a party that is alone. If it listens, errors call its peer `caller`."""
    from sunzi_core.channels import Identity, connect, listen

    identity = Identity.load(arguments.identity)
    if arguments.connect is not None:
        return connect(arguments.connect, identity, arguments.peer, **timing(arguments))

    def ready(address: str) -> None:
        print(f"listening on {address}", file=sys.stderr, flush=True)

    options = {"peer": caller, "ready": ready, **timing(arguments)}
    return listen(arguments.listen, identity, arguments.peer, **options)
