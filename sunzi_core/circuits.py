"""Boolean circuits. A circuit is a function of bits written with `+` (XOR) and `*` (AND).

Tracing such a function records its gates, which can then run on clear bits, on noise bounds or on
ciphertexts. A number is a list of bits, the least significant first.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice
from typing import Any, NamedTuple, NoReturn, TypeVar

from sunzi_core.errors import InputError
from sunzi_core.integers import in_range

T = TypeVar("T")

MAX_WIRES = 1 << 22

Permutation = tuple[int, ...]


class Op(Enum):
    CONSTANT = "constant"
    XOR = "xor"
    AND = "and"
    RECRYPT = "recrypt"  # the same bit with less noise; it may also permute the slots


class Gate(NamedTuple):
    op: Op
    operands: tuple[int, ...]
    argument: Any = None  # a constant's bit, or a recryption's permutation


@dataclass(frozen=True, eq=False)
class Wire:
    """A bit of a circuit that is being traced."""

    index: int
    _gates: list[Gate | None] = field(repr=False)  # one per wire so far; None for an input

    def _gate(self, op: Op, *operands: "Wire", argument: Any = None) -> "Wire":
        self._gates.append(Gate(op, tuple(wire.index for wire in operands), argument))
        return Wire(len(self._gates) - 1, self._gates)

    def lift(self, bit: "Wire | int") -> "Wire":
        """A wire of the same circuit, or the constant 0 or 1 as one."""
        if not isinstance(bit, Wire):
            return self._gate(Op.CONSTANT, argument=in_range(bit, 0, 1, "a constant"))
        if bit._gates is not self._gates:
            raise InputError("a wire of another circuit was used")
        return bit

    def __add__(self, other: "Wire | int") -> "Wire":
        return self._gate(Op.XOR, self, self.lift(other))

    def __mul__(self, other: "Wire | int") -> "Wire":
        return self._gate(Op.AND, self, self.lift(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __iter__(self) -> NoReturn:
        raise InputError("each output of a circuit is a list of bits: return [[bit]] for one")

    def __bool__(self) -> bool:
        raise InputError("a circuit cannot branch on a wire: write it with + and *")

    def recrypt(self, permutation: Iterable[int] | None = None) -> "Wire":
        """Ask for a recryption here, after which slot j holds what slot permutation[j] held."""
        order = None if permutation is None else tuple(permutation)
        return self._gate(Op.RECRYPT, self, argument=order)


@dataclass(frozen=True)
class Circuit:
    """Gates in order. The input bits are the first wires, and each gate makes the next one.

    >>> half_adder = Circuit.trace(lambda a, b: [[a[0] + b[0], a[0] * b[0]]], [1, 1])
    >>> half_adder.evaluate(1, 1), half_adder.count(Op.AND)
    ([2], 1)
    """

    input_widths: tuple[int, ...]
    output_widths: tuple[int, ...]
    gates: tuple[Gate, ...] = field(repr=False)
    outputs: tuple[int, ...] = field(repr=False)

    @classmethod
    def trace(
        cls, function: Callable[..., Iterable[Iterable[Any]]], input_widths: Iterable[int]
    ) -> "Circuit":
        """Record a function that takes a list of bits per input, and returns one per output."""
        widths = tuple(in_range(width, 1, MAX_WIRES, "an input's width") for width in input_widths)
        count = in_range(sum(widths), 1, MAX_WIRES, "the number of input bits")
        gates: list[Gate | None] = [None] * count
        wires = [Wire(index, gates) for index in range(count)]
        words = [
            [wires[0].lift(bit).index for bit in word] for word in function(*split(wires, widths))
        ]
        outputs = [index for word in words for index in word]
        return cls(widths, tuple(map(len, words)), *_without_dead_gates(gates, count, outputs))

    @property
    def input_count(self) -> int:
        return sum(self.input_widths)

    def count(self, op: Op) -> int:
        return sum(gate.op is op for gate in self.gates)

    def run(
        self,
        bits: Iterable[Any],
        add: Callable[[Any, Any], Any] = operator.add,
        multiply: Callable[[Any, Any], Any] = operator.mul,
        recrypt: Callable[[Any, Permutation | None], Any] = lambda bit, order: bit.recrypt(order),
    ) -> list[Any]:
        """The value of every wire, gate by gate, on bits of any type."""
        values = list(bits)
        for op, operands, argument in self.gates:
            if op is Op.CONSTANT:
                values.append(argument)
            elif op is Op.RECRYPT:
                values.append(recrypt(values[operands[0]], argument))
            else:
                a, b = operands
                values.append((add if op is Op.XOR else multiply)(values[a], values[b]))
        return values

    def evaluate(self, *numbers: int) -> list[int]:
        """The outputs for one row of clear inputs, as if it stood in every slot."""
        if len(numbers) != len(self.input_widths):
            raise InputError(f"the circuit has {len(self.input_widths)} inputs, not {len(numbers)}")
        bits = [
            bit
            for number, width in zip(numbers, self.input_widths, strict=True)
            for bit in to_bits(in_range(number, 0, (1 << width) - 1, "an input"), width)
        ]
        values = self.run(bits, operator.xor, operator.and_, lambda bit, _: bit)
        return list(map(from_bits, split([values[i] for i in self.outputs], self.output_widths)))


def to_bits(number: int, width: int) -> list[int]:
    """The low bits of a number, in two's complement.

    >>> to_bits(-2, 4), from_bits([0, 1, 1])
    ([0, 1, 1, 1], 6)
    """
    return [int(digit) for digit in reversed(f"{number % (1 << width):0{width}b}")]


def from_bits(bits: Sequence[int]) -> int:
    return int("0" + "".join(map(str, reversed(bits))), 2)


def split(items: Sequence[T], widths: Iterable[int]) -> list[list[T]]:
    """Cut a flat list into lists of the given lengths.

    >>> split("abc", [1, 2])
    [['a'], ['b', 'c']]
    """
    rest = iter(items)
    return [list(islice(rest, width)) for width in widths]


def _without_dead_gates(
    gates: list[Gate | None], input_count: int, outputs: list[int]
) -> tuple[tuple[Gate, ...], tuple[int, ...]]:
    live = {*range(input_count), *outputs}
    for index, gate in reversed(list(enumerate(gates))):
        if gate and index in live:
            live.update(gate.operands)
    renamed = {old: new for new, old in enumerate(sorted(live))}
    kept = (
        gate._replace(operands=tuple(renamed[index] for index in gate.operands))
        for old in renamed
        if (gate := gates[old])
    )
    return tuple(kept), tuple(renamed[index] for index in outputs)
