"""`sunzi aes`."""

import argparse
import sys

from sunzi import dghv_options as options
from sunzi.interface import Commands, Report, add_command, progress
from sunzi_core.errors import InputError, SunziError
from sunzi_core.files import read_bytes, writing
from sunzi_core.progress import timed


def register(commands: Commands) -> None:
    parser = add_command(commands, "aes", run)
    options.add_set(parser)
    parser.add_argument("--key", metavar="HEX", type=options.block, required=True, help="AES-128's")
    parser.add_argument("--mode", type=str.lower, choices=("ecb", "ctr"), default="ecb")
    parser.add_argument("--counter", metavar="HEX", type=options.block, help="CTR's first block")
    parser.add_argument("--layout", choices=("state", "byte"), default="state", help="bitslicing")
    options.add_files(parser, "the file to encrypt", "its encryption, as OpenSSL would write it")


def run(arguments: argparse.Namespace) -> Report:
    """Encrypt a file with AES-128, evaluated homomorphically under a new DGHV key."""
    if arguments.mode == "ctr" and arguments.counter is None:
        raise InputError("--mode ctr needs --counter, which must never repeat under one key")
    if arguments.mode == "ecb" and arguments.counter is not None:
        raise InputError("--counter is for --mode ctr")
    data, counter, jobs = read_bytes(arguments.source), arguments.counter, arguments.jobs
    options.check_output(arguments)

    import dghv
    from dghv.aes import modes

    parameters = options.parameters(arguments, arguments.layout)
    layout = modes.check(parameters, len(data), counter, arguments.layout, jobs)
    security, statement = options.security(parameters, arguments.model)
    print(f"{parameters.slots} slots, gamma {parameters.gamma}. {statement}", file=sys.stderr)

    seconds: dict[str, float] = {}
    with timed(seconds, "keygen"), progress("Making a key") as bar:
        _, secret = dghv.keygen(parameters, layout.permutations, jobs=jobs, progress=bar)
    with progress("AES") as bar:
        result = modes.encrypt(
            secret,
            arguments.key,
            data,
            counter=counter,
            layout=layout.name,
            jobs=jobs,
            progress=bar,
        )
    if result.data != modes.openssl(arguments.key, data, counter):
        raise SunziError("the result differs from OpenSSL's, which is a fault in sunzi")
    with writing(arguments.out) as file:
        file.write(result.data)

    seconds |= result.seconds
    fields = {
        "slots": parameters.slots,
        "blocks": result.blocks,
        "batches": result.batches,
        "gamma": parameters.gamma,
        "security": security,
        "recryptions": result.recryptions,
        "seconds": seconds,
    }
    lines = [
        f"Wrote {len(data)} bytes to {arguments.out}, the same as OpenSSL's.",
        f"Blocks: {result.blocks}. Batches: {result.batches}. Recryptions: {result.recryptions}.",
        "Seconds: " + ", ".join(f"{name} {time:.2f}" for name, time in seconds.items()) + ".",
        statement,
    ]
    return Report(fields, "\n".join(lines))
