"""Evaluating a circuit on ciphertexts: layer by layer, so that the costly gates run in batches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gmpy2 import mpz

from dghv import cost
from dghv.ciphertext import Ciphertext
from dghv.keys import PublicKey, require
from dghv.planning import Plan, plan
from sunzi_core.circuits import Circuit, Op, Permutation
from sunzi_core.errors import InputError
from sunzi_core.machine import require_memory
from sunzi_core.progress import Progress, Tally

if TYPE_CHECKING:
    from dghv.cluster import Cluster


class Layer(NamedTuple):
    """Gates of one kind. Only XORs may depend on each other."""

    op: Op
    permutation: Permutation | None
    wires: list[int]


def evaluate(
    key: PublicKey,
    circuit: Circuit,
    bits: Iterable[Ciphertext],
    *,
    jobs: int | None = None,
    cluster: "Cluster | None" = None,
    progress: Progress | None = None,
) -> list[Ciphertext]:
    """Run a circuit in every slot, recrypting where the noise needs it. One ciphertext is one bit.

    >>> from dghv import keygen
    >>> from params import TOY
    >>> public, secret = keygen(TOY)
    >>> nand = Circuit.trace(lambda a, b: [[a[0] * b[0] + 1]], [1, 1])
    >>> (c,) = evaluate(public, nand, public.encrypt_many([[0, 1, 1], [1, 0, 1]]))
    >>> secret.decrypt(c)[:3]
    [1, 1, 0]
    """
    require(key, PublicKey)
    bits = key.check(bits)
    return run(key, plan_for(key, circuit, [bits]), [bits], jobs, progress, cluster)[0]


def plan_for(key: PublicKey, circuit: Circuit, inputs: Sequence[Sequence[Ciphertext]]) -> Plan:
    """A plan that holds for each of several lists of input bits."""
    for bits in inputs:
        if len(key.check(bits)) != circuit.input_count:
            raise InputError(f"the circuit takes {circuit.input_count} bits, not {len(bits)}")
    bounds = [max(c.noise_bound for c in column) for column in zip(*inputs, strict=True)]
    return plan(circuit, key.parameters, bounds)


def run(
    key: PublicKey,
    planned: Plan,
    inputs: Sequence[Sequence[Ciphertext]],
    jobs: int | None = None,
    progress: Progress | None = None,
    cluster: "Cluster | None" = None,
) -> list[list[Ciphertext]]:
    """Run the plan that `plan_for` made for these inputs, on all of them side by side."""
    circuit, x0, copies = planned.circuit, mpz(key.x0), len(inputs)
    gates = dict(enumerate(circuit.gates, circuit.input_count))
    layers = layers_of(circuit)
    expiring, peak = _lifetimes(circuit, layers)
    orders = {
        layer.permutation: key.held(layer.permutation) for layer in layers if layer.op is Op.RECRYPT
    }
    require_memory(cost.evaluation_bytes(key.parameters, peak * copies, jobs), "this circuit")
    tally = Tally(progress, copies * cost.seconds(key.parameters, circuit))
    engine = cluster.engine(key) if cluster else key.kernel
    if not cluster:
        tune(key, tally.total)

    # A wire's values, one for each list of inputs.
    values = {i: [mpz(c.value) for c in bits] for i, bits in enumerate(zip(*inputs, strict=True))}
    for op, permutation, wires in layers:
        if op in (Op.CONSTANT, Op.XOR):
            for wire in wires:
                if op is Op.CONSTANT:
                    values[wire] = [mpz(gates[wire].argument)] * copies
                else:
                    a, b = (values[operand] for operand in gates[wire].operands)
                    values[wire] = [(x + y) % x0 for x, y in zip(a, b, strict=True)]
                for dead in expiring[wire]:
                    del values[dead]
            continue
        operands = [
            tuple(values[operand][copy] for operand in gates[wire].operands)
            for wire in wires
            for copy in range(copies)
        ]
        if op is Op.AND:
            results = engine.multiply(operands, jobs)
            tally.add(len(results) * cost.product_seconds(key.parameters))
        else:
            noisy = [value for (value,) in operands]
            part = tally.part(len(noisy) * cost.recryption_seconds(key.parameters))
            results = engine.recrypt(noisy, orders[permutation], jobs, part)
        for i, wire in enumerate(wires):
            values[wire] = results[i * copies : (i + 1) * copies]
            for dead in expiring[wire]:
                del values[dead]
    outputs = list(zip(circuit.outputs, planned.output_bounds, strict=True))
    return [
        [Ciphertext(key, values[wire][copy], bound) for wire, bound in outputs]
        for copy in range(copies)
    ]


def tune(key: PublicKey, seconds: float) -> None:
    """Have FFTW measure its plans, if a job of this many seconds repays the time that takes."""
    if cost.tuning_seconds(key.parameters, seconds):
        key.kernel.multiplier.tune()


def layers_of(circuit: Circuit) -> list[Layer]:
    """Each gate as early as it can be, after all the cheaper gates that are ready before it."""
    # A wire's depth: the recryptions before it, and the ANDs since the last of them.
    depths = [(0, 0)] * circuit.input_count
    groups = defaultdict(list)
    for wire, (op, operands, argument) in enumerate(circuit.gates, circuit.input_count):
        recryptions, ands = max((depths[operand] for operand in operands), default=(0, 0))
        depth = {Op.RECRYPT: (recryptions + 1, 0), Op.AND: (recryptions, ands + 1)}.get(
            op, (recryptions, ands)
        )
        depths.append(depth)
        groups[depth, op is Op.XOR, op, argument if op is Op.RECRYPT else None].append(wire)
    return [Layer(*group[2:], groups[group]) for group in sorted(groups, key=lambda g: g[:2])]


def _lifetimes(circuit: Circuit, layers: list[Layer]) -> tuple[dict[int, list[int]], int]:
    """The wires that each gate is the last to read, and the most that are alive at once."""
    order = [wire for layer in layers for wire in layer.wires]
    last_reader = {
        operand: wire
        for wire in order
        for operand in circuit.gates[wire - circuit.input_count].operands
    }
    for wire in circuit.outputs:
        last_reader.pop(wire, None)
    expiring = defaultdict(list)
    for operand, wire in last_reader.items():
        expiring[wire].append(operand)
    alive = peak = circuit.input_count
    for op, _, wires in layers:
        peak = max(peak, alive + (0 if op is Op.XOR else len(wires)))
        for wire in wires:
            peak, alive = max(peak, alive + 1), alive + 1 - len(expiring[wire])
    return expiring, peak
