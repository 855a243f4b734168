"""Channels between parties: in one process, or over ZeroMQ with CURVE. See `docs/channels.md`.

>>> def ask(channel):
...     channel.send_json("question", [6, 7])
...     return channel.receive_json("answer")
>>> def answer(channel):
...     a, b = channel.receive_json("question")
...     channel.send_json("answer", a * b)
>>> run = run_pair(ask, answer)
>>> run.results[0], run.rounds
(42, 2)
"""

from sunzi_core.channels.channel import DEFAULT_TIMEOUT, Channel, PeerError, Traffic
from sunzi_core.channels.local import Run, run_pair, run_parties
from sunzi_core.channels.tcp import Identity, connect, listen

__all__ = [
    "DEFAULT_TIMEOUT",
    "Channel",
    "Identity",
    "PeerError",
    "Run",
    "Traffic",
    "connect",
    "listen",
    "run_pair",
    "run_parties",
]
