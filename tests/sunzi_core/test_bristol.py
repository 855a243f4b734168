import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sunzi_core.bristol import parse_bristol
from sunzi_core.errors import InputError

# From a (two bits) and b: the outputs (a0 & b, a1 & b) and (not a0, 1, a0 ^ b).
EVERY_GATE = """5 9
2 2 1
2 2 3

2 1 0 2 3 XOR
4 2 0 1 2 2 4 5 MAND
1 1 0 6 INV
1 1 1 7 EQ
1 1 3 8 EQW
"""


@pytest.mark.parametrize(
    "text",
    [
        EVERY_GATE,
        "# a title\n\n" + EVERY_GATE.lower().replace(" ", "\t").replace("\n", " \r\n\r\n"),
        "\n".join(EVERY_GATE.splitlines()[:3] + EVERY_GATE.splitlines()[:3:-1]),
    ],
)
def test_every_gate(text):
    circuit = parse_bristol(text)
    for a in range(4):
        for b in range(2):
            assert circuit.evaluate(a, b) == [a * b, (~a & 1) + 2 + 4 * ((a ^ b) & 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "header"),
        ("1 3\n1 1 1\n1 1\n2 1 0 1 2 AND", "line 2: the header"),
        ("1 3\n2 9 9\n1 1\n2 1 0 1 2 AND", "more than its 3 wires"),
        ("1 99999999999999\n2 1 1\n1 1\n2 1 0 1 2 AND", "limit"),
        ("-1 3\n2 1 1\n1 1\n", "not a count"),
        ("4000000 3\n2 1 1\n1 1\n2 1 0 1 2 AND", "promises 4000000 gates"),
        ("0 3\n2 1 1\n1 1\n2 1 0 1 2 AND", "more gates"),
        ("1 3\n2 1 1\n1 1\n2 1 0 1 2 NAND", "line 4: unknown gate 'NAND'"),
        ("1 3\n2 1 1\n1 1\n1 1 0 2 AND", "AND reads 2"),
        ("1 3\n2 1 1\n1 1\n2 1 0 7 2 AND", "wire 7 is beyond"),
        ("1 3\n2 1 1\n1 1\n2 1 0 1 1 AND", "already has a value"),
        ("1 3\n2 1 1\n1 1\n1 1 2 2 EQ", "0 or 1"),
        ("1 4\n2 1 1\n1 1\n2 1 0 2 3 AND", "no gate writes wire 2"),
        ("1 4\n2 1 1\n1 1\n2 1 0 1 2 AND", "no gate writes output wire 3"),
        ("2 4\n2 1 1\n1 1\n2 1 0 3 2 AND\n2 1 1 2 3 XOR", "cycle"),
        ("1 3\n2 1 1\n1 1\n2 1 0 2 2 AND", "cycle"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_bristol(text)


@settings(max_examples=300)
@given(
    st.integers(0, len(EVERY_GATE)), st.integers(0, 3), st.text("0123456789 \nAXEQ-²", max_size=3)
)
def test_a_damaged_circuit_runs_or_is_refused(position, cut, patch):
    with contextlib.suppress(InputError):
        circuit = parse_bristol(EVERY_GATE[:position] + patch + EVERY_GATE[position + cut :])
        assert len(circuit.evaluate(*[0] * len(circuit.input_widths))) == len(circuit.output_widths)
