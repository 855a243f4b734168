"""Placing recryptions in a circuit, from the noise bounds.

A first pass finds the operands of ANDs that arrive with too much noise. That noise starts at
earlier ANDs and spreads through XORs, so the fewest recryptions that stop it are a minimum vertex
cut between the two. A second pass follows the exact bounds and recrypts wherever a gate would
still overflow, so the plan is sound whatever the cut. Of several cuts, the best is kept.
"""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from math import isqrt

import numpy as np

from dghv import noise
from dghv.parameters import Parameters
from sunzi_core.circuits import Circuit, Op, Wire, split
from sunzi_core.errors import InputError, NoiseError

_SUM_BITS = 12  # what the first pass expects XORs to add to the noise of an AND
_MOST_DEGREE = 9


@dataclass(frozen=True)
class Plan:
    """A circuit in which no wire exceeds the limit, and the bounds of its outputs."""

    circuit: Circuit
    output_bounds: tuple[int, ...] = field(repr=False)

    @property
    def recryptions(self) -> int:
        return self.circuit.count(Op.RECRYPT)


def plan(circuit: Circuit, parameters: Parameters, bounds: Sequence[int] | None = None) -> Plan:
    """Place recryptions, for input bits with these bounds: by default, secret-key encryptions.

    >>> from dghv.aes import cipher
    >>> from params import SMALL
    >>> plan(cipher(), SMALL).recryptions <= 2448
    True
    """
    if parameters.moduli:
        raise InputError("a Boolean circuit needs a key whose moduli are all 2")
    if bounds is None:
        bounds = [noise.secret_encryption(parameters)] * circuit.input_count
    if len(bounds) != circuit.input_count:
        raise InputError(f"the circuit takes {circuit.input_count} bits, not {len(bounds)}")
    if circuit.count(Op.RECRYPT) and not parameters.box:
        raise NoiseError("the circuit recrypts, and this key has no hint to do so")
    return _plan(circuit, parameters, tuple(bounds))


@lru_cache(maxsize=32)
def _plan(circuit: Circuit, parameters: Parameters, bounds: tuple[int, ...]) -> Plan:
    cuts = _cuts(circuit, parameters, bounds) if parameters.box else [frozenset[int]()]
    candidates = (_follow_bounds(circuit, parameters, bounds, cut) for cut in dict.fromkeys(cuts))
    best = min(candidates, key=lambda planned: (planned.count(Op.RECRYPT), _depth(planned)))
    exact = best.run(bounds, recrypt=lambda *_: noise.recryption(parameters))
    return Plan(best, tuple(exact[wire] for wire in best.outputs))


def _depth(circuit: Circuit) -> int:
    """The recryptions in a row. Fewer of them make larger batches."""
    return max(circuit.run([1] * circuit.input_count, max, max, lambda depth, _: depth + 1))


def _cuts(
    circuit: Circuit, parameters: Parameters, bounds: Sequence[int]
) -> Iterator[frozenset[int]]:
    """Places to try. A large η can do worse when every product uses it up, so less is tried too."""
    low, limit = noise.recryption(parameters), noise.limit(parameters)
    lower = (low**degree << noise.ROOM_FOR_SUMS for degree in range(2, _MOST_DEGREE))
    for most in (limit, *(most for most in lower if most * low < limit)):
        yield from _minimum_cuts(circuit, *_noisy_wires(circuit, low, most, bounds))


def _noisy_wires(
    circuit: Circuit, low: int, limit: int, input_bounds: Sequence[int]
) -> tuple[list[int], list[int]]:
    """The wires at which high noise starts, and those that it must not reach."""
    high = max(isqrt(limit >> _SUM_BITS), low)  # any two wires below this can meet
    bounds = list(input_bounds)
    sources = [wire for wire, bound in enumerate(bounds) if bound > high]
    sinks = []
    for op, operands, argument in circuit.gates:
        inputs = [bounds[wire] for wire in operands]
        if op is Op.XOR:
            bound = min(sum(inputs), limit)
        elif op is Op.AND:
            for i in sorted((0, 1), key=inputs.__getitem__, reverse=True):
                if inputs[0] * inputs[1] << _SUM_BITS > limit and inputs[i] > high:
                    sinks.append(operands[i])
                    inputs[i] = low
            bound = min(inputs[0] * inputs[1], limit)
        else:
            bound = low if op is Op.RECRYPT else argument
        if bound > high and (op is Op.AND or max(inputs) <= high):
            sources.append(len(bounds))
        bounds.append(bound)
    return sources, sinks


def _minimum_cuts(
    circuit: Circuit, sources: list[int], sinks: list[int]
) -> Iterator[frozenset[int]]:
    """The fewest wires that meet every path of XORs from a source to a sink: late, and early."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    # Node 2w is wire w before a recryption and 2w + 1 after it. Only that edge can be cut.
    wires = circuit.input_count + len(circuit.gates)
    start, end = 2 * wires, 2 * wires + 1
    links = {(start, 2 * wire) for wire in sources} | {(2 * wire + 1, end) for wire in sinks}
    for wire, gate in enumerate(circuit.gates, circuit.input_count):
        if gate.op is Op.XOR:
            links.update((2 * operand + 1, 2 * wire) for operand in gate.operands)
    edges = np.array([*((2 * wire, 2 * wire + 1) for wire in range(wires)), *links], np.int32)
    capacities = np.repeat(np.array([1, wires + 1], np.int32), [wires, len(links)])
    graph = csr_array((capacities, tuple(edges.T)), shape=(end + 1, end + 1))
    residual = graph - maximum_flow(graph, start, end).flow > 0
    for direction, origin in ((residual.T, end), (residual, start)):
        reached = np.zeros(end + 1, int)
        reached[breadth_first_order(direction, origin, return_predecessors=False)] = 1
        crossing = reached[1:start:2] - reached[0:start:2] == (1 if origin == end else -1)
        yield frozenset(np.flatnonzero(crossing).tolist())


@dataclass
class _Bounded:
    """A wire and its bound. Once it is recrypted, every later gate reads the recrypted wire."""

    wire: Wire
    bound: int


def _follow_bounds(
    circuit: Circuit, parameters: Parameters, bounds: Sequence[int], cut: frozenset[int]
) -> Circuit:
    low = noise.recryption(parameters) if parameters.box else 0

    def refresh(bit: _Bounded) -> None:
        if bit.bound > low:
            bit.wire, bit.bound = bit.wire.recrypt(), low

    def rewrite(*words: list[Wire]) -> list[list[Wire]]:
        inputs = [wire for word in words for wire in word]
        bits: list[_Bounded] = []

        def append(wire: Wire, bound: int) -> None:
            bits.append(_Bounded(wire, bound))
            if len(bits) - 1 in cut:
                refresh(bits[-1])

        for wire, bound in zip(inputs, bounds, strict=True):
            append(wire, bound)
        for op, operands, argument in circuit.gates:
            if op is Op.CONSTANT:
                append(inputs[0].lift(argument), argument)
            elif op is Op.RECRYPT:
                append(bits[operands[0]].wire.recrypt(argument), low)
            else:
                apply = operator.add if op is Op.XOR else operator.mul
                a, b = (bits[wire] for wire in operands)
                needed = noise.to_recrypt(parameters, apply, a.bound, b.bound)
                for bit in compress((a, b), needed):
                    refresh(bit)
                append(apply(a.wire, b.wire), apply(a.bound, b.bound))
        return split([bits[wire].wire for wire in circuit.outputs], circuit.output_widths)

    return Circuit.trace(rewrite, circuit.input_widths)
