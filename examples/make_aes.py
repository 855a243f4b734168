"""What `make aes` runs: `sunzi aes`, with make's variables from the environment."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from sunzi.cli import main
from sunzi.dghv_options import block


def setting(name: str, default: str) -> str:
    return os.environ.get(f"AES_{name}") or default


def hexadecimal(name: str) -> str:
    try:
        return block(setting(name, os.urandom(16).hex())).hex()
    except argparse.ArgumentTypeError as error:
        sys.exit(f"{name} {error}")


if __name__ == "__main__":
    source = Path(setting("IN", "examples/sample.txt")).expanduser()
    target = Path(setting("OUT", "aes.out")).expanduser()
    mode, key = setting("MODE", "ctr").lower(), hexadecimal("KEY")
    ours = [f"--params={setting('PARAMS', 'toy')}", f"--in={source}", f"--out={target}"]
    theirs = [f"-aes-128-{mode}", "-nopad", "-in", str(target), "-K", key]
    if mode == "ctr":
        ours += ["--counter", counter := hexadecimal("COUNTER")]
        theirs += ["-iv", counter]
    if status := main(["aes", "--mode", mode, "--key", key, *ours]):
        sys.exit(status)
    print("To decrypt: openssl enc -d", shlex.join(theirs))
