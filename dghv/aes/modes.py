"""AES-128 in ECB and CTR modes, evaluated on encrypted round keys and encrypted data."""

from dataclasses import dataclass, field

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from dghv import cost
from dghv.aes.blocks import BLOCK, Layout, check_block, counter_blocks
from dghv.aes.circuits import key_schedule
from dghv.evaluation import plan_for, run
from dghv.generation import check_usable
from dghv.keys import SecretKey
from dghv.parameters import Parameters
from sunzi_core.errors import InputError
from sunzi_core.machine import require_memory
from sunzi_core.progress import Progress, Tally, timed
from sunzi_core.randomness import SYSTEM, Random


@dataclass(frozen=True)
class Result:
    """The output of a run, and what it took."""

    data: bytes = field(repr=False)
    blocks: int
    batches: int
    recryptions: int  # in all the batches together
    seconds: dict[str, float]  # to encrypt, evaluate and decrypt


def check(
    parameters: Parameters, size: int, counter: bytes | None, layout: str, jobs: int | None = None
) -> Layout:
    """Refuse a run that cannot work, before its key is made."""
    if counter is not None:
        check_block(counter, "the counter")
    elif size % BLOCK:
        raise InputError(f"ECB takes whole {BLOCK}-byte blocks, not {size} bytes: use CTR")
    if not parameters.box:
        raise InputError("AES needs recryption, and this set has no hint")
    arrangement = Layout(layout, parameters.slots)
    require_memory(cost.aes_bytes(parameters, layout == "byte", jobs), "AES with this set")
    check_usable(parameters)
    return arrangement


def encrypt(
    secret: SecretKey,
    key: bytes,
    data: bytes,
    *,
    counter: bytes | None = None,
    layout: str = "state",
    rng: Random = SYSTEM,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """The experiment of Section 6: in CTR mode if there is a first counter block, or else in ECB.

    The round keys and the data are encrypted under the secret key, the circuit is evaluated with
    the public key alone, and the output is decrypted. A byte-wise run needs a key made with
    `byte_wise_permutations`.
    """
    public, seconds = secret.public, dict.fromkeys(("encrypt", "evaluate", "decrypt"), 0.0)
    round_keys = key_schedule().evaluate(int.from_bytes(check_block(key, "the AES key")))
    slicing = check(public.parameters, len(data), counter, layout, jobs)
    step = slicing.blocks * BLOCK
    starts = range(0, len(data), step)
    with timed(seconds, "encrypt"):
        repeated = (k.to_bytes(BLOCK) * slicing.blocks for k in round_keys)
        key_bits = secret.encrypt_many(
            [s for k in repeated for s in slicing.to_slices(k)], rng, jobs
        )

    output, recryptions, tally = bytearray(), 0, Tally(progress, len(starts))
    for start in starts:
        part = data[start : start + step]
        with timed(seconds, "encrypt"):
            bits = state = secret.encrypt_many(slicing.to_slices(part), rng, jobs)
            if counter is not None:
                counters = counter_blocks(counter, start // BLOCK, slicing.blocks)
                state = secret.encrypt_many(slicing.to_slices(counters), rng, jobs)
        with timed(seconds, "evaluate"):
            inputs = [state + key_bits]
            planned = plan_for(public, slicing.circuit, inputs)
            (state,) = run(public, planned, inputs, jobs, tally.part(1))
            if counter is not None:
                state = [a + b for a, b in zip(state, bits, strict=True)]
        with timed(seconds, "decrypt"):
            output += slicing.to_bytes(secret.decrypt_many(state, jobs))[: len(part)]
        recryptions += planned.recryptions
    return Result(bytes(output), -(-len(data) // BLOCK), len(starts), recryptions, seconds)


def openssl(key: bytes, data: bytes, counter: bytes | None = None) -> bytes:
    """What `encrypt` must give.

    >>> openssl(bytes(16), bytes(16)).hex()
    '66e94bd4ef8a2c3b884cfa59ca342b2e'
    """
    mode = modes.ECB() if counter is None else modes.CTR(counter)
    return Cipher(algorithms.AES128(key), mode).encryptor().update(data)
