"""Reading circuits in Bristol Fashion.

Three lines give the numbers of gates and wires, the inputs' widths and the outputs' widths. Then
each line is a gate: how many wires it reads and writes, those wires, and its name. The inputs are
the first wires and the outputs are the last.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import NamedTuple

from sunzi_core.circuits import MAX_WIRES, Circuit, Wire, split
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike, read_text
from sunzi_core.machine import require_memory

_BYTES_PER_WIRE = 1000
_OPERANDS = {"XOR": 2, "AND": 2, "MAND": 2, "INV": 1, "NOT": 1, "EQW": 1, "EQ": 1}


class _Source(NamedTuple):
    """The gate that writes a wire. The operand of EQ is a constant; the others' are wires."""

    line: int
    name: str
    operands: list[int]

    @property
    def reads(self) -> list[int]:
        return [] if self.name == "EQ" else self.operands


def read_bristol(path: PathLike) -> Circuit:
    """Read a Bristol Fashion file."""
    text = read_text(path)
    try:
        return parse_bristol(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_bristol(text: str) -> Circuit:
    r"""Parse a circuit. Its gates may come in any order, and `#` starts a comment.

    >>> parse_bristol("1 3 \n 2 1 1 \n 1 1 \n\n 2 1 0 1 2 AND").evaluate(1, 1)
    [1]
    """
    lines = _lines(text)
    gate_count, wire_count, input_widths, output_widths = _header(lines)
    require_memory(_BYTES_PER_WIRE * wire_count, "this circuit")
    input_count = sum(input_widths)
    sources: dict[int, _Source] = {}
    found = 0
    for found, (line, words) in enumerate(lines, 1):
        if found > gate_count:
            raise InputError(f"line {line}: more gates than the {gate_count} of the header")
        for wire, source in _gate(line, words, wire_count):
            if wire < input_count or wire in sources:
                raise InputError(f"line {line}: wire {wire} already has a value")
            sources[wire] = source
    if found < gate_count:
        raise InputError(f"the header promises {gate_count} gates, and the file has {found}")
    outputs = range(wire_count - sum(output_widths), wire_count)
    for wire in outputs:
        if wire >= input_count and wire not in sources:
            raise InputError(f"no gate writes output wire {wire}")
    order = _in_order(sources, input_count)

    def function(*inputs: list[Wire]) -> list[list[Wire]]:
        wires = dict(enumerate(chain(*inputs)))
        for wire in order:
            match sources[wire]:
                case _, "XOR", [a, b]:
                    wires[wire] = wires[a] + wires[b]
                case _, "AND" | "MAND", [a, b]:
                    wires[wire] = wires[a] * wires[b]
                case _, "INV" | "NOT", [a]:
                    wires[wire] = wires[a] + 1
                case _, "EQW", [a]:
                    wires[wire] = wires[a]
                case _, "EQ", [bit]:
                    wires[wire] = wires[0].lift(bit)
        return split([wires[wire] for wire in outputs], output_widths)

    return Circuit.trace(function, input_widths)


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        if words := line.partition("#")[0].split():
            yield number, words


def _numbers(line: int, words: list[str]) -> list[int]:
    for word in words:
        if not (word.isascii() and word.isdigit()):
            raise InputError(f"line {line}: {word[:30]!r} is not a count or a wire's number")
        if len(word) > 20 or int(word) > MAX_WIRES:
            raise InputError(f"line {line}: {word[:30]} is over the limit of {MAX_WIRES} wires")
    return [int(word) for word in words]


def _header(lines: Iterator[tuple[int, list[str]]]) -> tuple[int, int, list[int], list[int]]:
    line, words = next(lines, (1, []))
    if len(words) != 2:
        raise InputError(
            f"line {line}: a Bristol header starts with the numbers of gates and wires"
        )
    gate_count, wire_count = _numbers(line, words)
    sides = []
    for side in ("inputs", "outputs"):
        line, words = next(lines, (line + 1, []))
        count, *widths = _numbers(line, words) or [0]
        if not 0 < count == len(widths) or 0 in widths:
            raise InputError(f"line {line}: the header needs the number of {side}, then each width")
        if sum(widths) > wire_count:
            raise InputError(
                f"line {line}: the header's {side} need more than its {wire_count} wires"
            )
        sides.append(widths)
    return gate_count, wire_count, sides[0], sides[1]


def _gate(line: int, words: list[str], wire_count: int) -> Iterator[tuple[int, _Source]]:
    name = words[-1].upper()
    if name not in _OPERANDS:
        raise InputError(f"line {line}: unknown gate {words[-1][:30]!r}")
    numbers = _numbers(line, words[:-1])
    # MAND is several ANDs: all the left operands, all the right ones, then the results.
    writes = max(len(numbers) // 3, 1) if name == "MAND" else 1
    reads = _OPERANDS[name] * writes
    if numbers[:2] != [reads, writes] or len(numbers) != 2 + reads + writes:
        raise InputError(f"line {line}: {name} reads {reads} and writes {writes} wires")
    operands, results = split(numbers[2:], [reads, writes])
    if name == "EQ" and operands[0] > 1:
        raise InputError(f"line {line}: EQ takes the constant 0 or 1")
    if (last := max(numbers[2:])) >= wire_count:
        raise InputError(f"line {line}: wire {last} is beyond the header's {wire_count} wires")
    for i, wire in enumerate(results):
        yield wire, _Source(line, name, operands[i::writes])


def _in_order(sources: dict[int, _Source], input_count: int) -> list[int]:
    graph = {}
    for wire, source in sources.items():
        graph[wire] = [operand for operand in source.reads if operand >= input_count]
        for operand in graph[wire]:
            if operand not in sources:
                raise InputError(f"line {source.line}: no gate writes wire {operand}")
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        wire = error.args[1][0]
        raise InputError(f"line {sources[wire].line}: wire {wire} is part of a cycle") from None
