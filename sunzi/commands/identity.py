"""`sunzi identity`."""

import argparse

from sunzi.interface import Commands, Report, add_command


def register(commands: Commands) -> None:
    where = add_command(commands, "identity", run).add_mutually_exclusive_group(required=True)
    where.add_argument("--out", metavar="FILE", help="make a new key, and write it here")
    where.add_argument("--in", dest="input", metavar="FILE", help="read this key")


def run(arguments: argparse.Namespace) -> Report:
    """Make or read a party's channel key, and print the public key that its peers list."""
    from sunzi_core.channels import Identity

    if arguments.out is None:
        identity = Identity.load(arguments.input)
    else:
        identity = Identity()
        identity.save(arguments.out)
    return Report({"public_key": identity.public}, identity.public)
