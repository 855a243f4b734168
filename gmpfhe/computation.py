"""Any SEAL computation among the parties: encrypt, evaluate, decrypt (Section 3.1)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gmpfhe.decryption import check_request, decrypt
from gmpfhe.generation import throwaway_keys
from gmpfhe.keys import KeyShare, PublicKeys, too_deep
from gmpfhe.mpc import Party
from gmpfhe.mpc.rings import Array
from gmpfhe.parameters import Parameters
from sunzi_core import seal
from sunzi_core.channels import Channel
from sunzi_core.errors import InputError
from sunzi_core.integers import in_range
from sunzi_core.progress import Progress, Tally

# From the keys, and a list of ciphertexts for each party, to a list of ciphertexts.
Function = Callable[[PublicKeys, list[list[Any]]], Iterable[Any]]

_OUT_OF_LEVELS = ("scale out of bounds", "end of modulus switching chain reached")
_MARGIN = 4  # a rotation's error sits in a few slots, and so varies widely from key to key


def compute(
    party: Party,
    share: KeyShare,
    function: Function,
    vectors: Iterable[Any],
    *,
    error: float | None = None,
    receiver: int | None = None,
    progress: Progress | None = None,
) -> list[Array] | None:
    """Encrypt our vectors, have party 0 evaluate a public function of everyone's, and decrypt.

    `error` and `receiver` are as for `decrypt`.

    >>> from gmpfhe import generate_keys, simulate
    >>> def product(keys, inputs):
    ...     return [keys.multiply(inputs[0][0], inputs[1][0])]
    >>> def play(party):
    ...     share = generate_keys(party, Parameters.bgv(depth=1))
    ...     return compute(party, share, product, [[6 + party.index, -3]])[0][:2].tolist()
    >>> simulate(play, 2).results
    [[42, 9], [42, 9]]
    """
    keys = share.public
    check_request(party, share, error, receiver)
    own = [keys.encrypt(vector) for vector in vectors]
    party.agree(task="compute", key=keys.fingerprint)
    if party.index == 0:
        theirs = (_receive(party.channels[j], keys) for j in range(1, party.size))
        outputs = _evaluate(function, keys, [own, *theirs])
        for channel in party.channels.values():
            _send(channel, outputs)
    else:
        _send(party.channels[0], own)
        outputs = _receive(party.channels[0], keys)
    results, tally = [], Tally(progress, len(outputs))
    for output in outputs:
        if (result := decrypt(party, share, output, error=error, receiver=receiver)) is not None:
            results.append(result)
        tally.add(1)
    return results if receiver in (None, party.index) else None


def rehearse(
    parameters: Parameters,
    function: Function,
    samples: Sequence[Sequence[Any]],
    rotations: Iterable[int] = (),
) -> float:
    """A bound for a CKKS function's `error`, from two runs on this machine under throwaway keys.

    `samples` has each party's vectors. They should be public, and as large as any real input,
    since products scale the noise. The bound is four times what was seen.

    >>> rehearse(Parameters.ckks(), lambda keys, inputs: inputs[0], [[[1.5]], []]) < 1e-13
    True
    """
    if parameters.scheme != "ckks":
        raise InputError("only CKKS needs a rehearsal")
    steps, runs = list(rotations), []
    for _ in range(2):
        keys, decryptor = throwaway_keys(parameters, len(samples), steps)
        inputs = [[keys.encrypt(vector) for vector in vectors] for vectors in samples]
        plain = map(decryptor.decrypt, _evaluate(function, keys, inputs))
        runs.append(np.array([keys.encoder.decode_complex(output) for output in plain]))
    seen = np.sqrt(np.mean(abs(runs[0] - runs[1]) ** 2, axis=1) / 2).max()
    return float(_MARGIN * seen)


def _evaluate(function: Function, keys: PublicKeys, inputs: list[list[Any]]) -> list[Any]:
    try:
        return list(function(keys, inputs))
    except ValueError as error:
        if str(error) in _OUT_OF_LEVELS:
            raise too_deep(keys.parameters) from error
        raise


def _send(channel: Channel, ciphertexts: list[Any]) -> None:
    channel.send_json("count", len(ciphertexts))
    for ciphertext in ciphertexts:
        channel.send("ciphertext", ciphertext.to_string())


def _receive(channel: Channel, keys: PublicKeys) -> list[Any]:
    try:
        count = in_range(channel.receive_json("count"), 0, 1 << 20, "their number")
        return [
            seal.load(keys.context, "cipher", channel.receive("ciphertext")) for _ in range(count)
        ]
    except InputError as error:
        raise channel.malformed(f"malformed ciphertexts: {error}") from None
