"""Channels over TCP: ZeroMQ, encrypted and authenticated both ways by CURVE.

Each link has a port of its own, and admits the one peer whose public key it was given.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

import zmq
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from sunzi_core import container
from sunzi_core.channels.channel import (
    DEFAULT_TIMEOUT,
    MAX_MESSAGE_BYTES,
    Channel,
    PeerError,
    Traffic,
    check_timing,
)
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike
from sunzi_core.randomness import SYSTEM

_KIND = "channel identity"
_POLL_MS = 50
_GOODBYE = b"goodbye"
_REFUSALS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "does not list our key",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "does not hold the key that we list for it",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "broke off: perhaps it does not hold the key we list",
}


@dataclass(frozen=True)
class Identity:
    """A party's CURVE key. Its peers list `public`.

    >>> len(Identity().public)
    64
    """

    secret: bytes = field(default_factory=lambda: SYSTEM.bytes(32), repr=False)

    @property
    def public(self) -> str:
        """The public key, in hexadecimal."""
        return (
            X25519PrivateKey.from_private_bytes(self.secret).public_key().public_bytes_raw().hex()
        )

    def save(self, path: PathLike) -> None:
        """Write the key to a file that only its owner can read."""
        name = container.fingerprint(bytes.fromhex(self.public))
        container.write(path, _KIND, name, {}, [self.secret], key=True, secret=True)

    @classmethod
    def load(cls, path: PathLike) -> "Identity":
        """Read what `save` wrote."""
        with container.reading(path, _KIND) as contents:
            if len(secret := bytes(contents.blobs[0])) != 32:
                raise ValueError("the key does not have 32 bytes")
            return cls(secret)


class _Socket:
    """A PAIR socket with no limit on its queue, which is writable exactly while it has a peer."""

    def __init__(self, identity: Identity) -> None:
        self.cleanup = ExitStack()
        self.context = zmq.Context()
        self.cleanup.callback(self.context.destroy, linger=0)
        self.socket = socket = self.context.socket(zmq.PAIR)
        self.heard_goodbye = False
        socket.sndhwm, socket.immediate, socket.reconnect_ivl, socket.ipv6 = 0, True, 20, False
        socket.maxmsgsize = MAX_MESSAGE_BYTES + 64  # CURVE's own bytes count
        socket.curve_secretkey = identity.secret
        socket.curve_publickey = bytes.fromhex(identity.public)

    def put(self, header: bytes, body: memoryview) -> None:
        try:
            self.socket.send_multipart([header, body], zmq.DONTWAIT)
        except zmq.Again:
            raise EOFError from None

    def get(self, timeout: float) -> list[memoryview]:
        deadline = time.monotonic() + timeout
        while not self.socket.poll(_POLL_MS):
            if not self.socket.poll(0, zmq.POLLIN | zmq.POLLOUT):
                raise EOFError
            if time.monotonic() > deadline:
                raise TimeoutError
        parts = [frame.buffer for frame in self.socket.recv_multipart(copy=False)]
        self.heard_goodbye = parts == [_GOODBYE]
        if self.heard_goodbye:
            raise EOFError
        return parts

    def close(self, linger: float) -> None:
        # ZeroMQ may drop what a peer has not yet read when we leave, so wait for its goodbye.
        deadline = time.monotonic() + linger
        with self.cleanup, suppress(EOFError, TimeoutError, zmq.Again):
            self.socket.send(_GOODBYE, zmq.DONTWAIT)
            while not self.heard_goodbye and (left := deadline - time.monotonic()) > 0:
                self.get(left)

    def attached(self, milliseconds: float) -> bool:
        """Wait for the handshake with the peer to end."""
        return bool(self.socket.poll(int(milliseconds), zmq.POLLIN | zmq.POLLOUT))


@contextmanager
def _opening(identity: Identity, address: str) -> Iterator[tuple[_Socket, str]]:
    """A socket and its endpoint. The socket is closed if the block fails."""
    match = re.fullmatch(r"(?:([\w.-]+|\[[0-9a-fA-F:]+\]):)?([0-9]{1,5})", address)
    if not match or int(match[2]) > 65535:
        raise InputError(f"{address!r:.80} is not an address: write PORT or HOST:PORT")
    host = "127.0.0.1" if match[1] in (None, "localhost") else match[1]
    link = _Socket(identity)
    try:
        link.socket.ipv6 = host.startswith("[")
        yield link, f"tcp://{host}:{int(match[2])}"
    except BaseException as error:
        link.close(0)
        if isinstance(error, zmq.ZMQError):
            raise InputError(f"cannot use {address}: {zmq.strerror(error.errno or 0)}") from None
        raise


def _peer_key(text: str) -> bytes:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise InputError("a peer's public key is 64 hexadecimal digits")
    return bytes.fromhex(text)


@dataclass
class _Doorkeeper:
    """What ZeroMQ's authenticator asks about each key that knocks."""

    listed: bytes
    refused: bool = False

    def callback(self, domain: str, key: bytes) -> bool:
        self.refused |= key != self.listed
        return key == self.listed


def listen(
    address: str,
    identity: Identity,
    peer_key: str,
    *,
    peer: str = "the client",
    timeout: float = DEFAULT_TIMEOUT,
    delay: float = 0.0,
    traffic: Traffic | None = None,
    ready: Callable[[str], object] = lambda address: None,
) -> Channel:
    """Wait at `[HOST:]PORT`, on loopback by default, for the peer with this public key.

    Other keys are turned away, and the wait goes on. Port 0 picks a free one; `ready` is told it.
    """
    from zmq.auth.thread import ThreadAuthenticator  # slow to import, for its asyncio

    check_timing(timeout, delay)
    door = _Doorkeeper(z85.encode(_peer_key(peer_key)))
    with _opening(identity, address) as (link, endpoint):
        authenticator = ThreadAuthenticator(link.context)
        authenticator.configure_curve_callback("sunzi", door)
        authenticator.start()
        link.cleanup.callback(authenticator.stop)
        # With the domain enforced, no authenticator means no admission.
        link.socket.curve_server, link.socket.zap_domain = True, b"sunzi"
        link.socket.zap_enforce_domain = True
        link.socket.bind(endpoint)
        ready(link.socket.getsockopt_string(zmq.LAST_ENDPOINT).removeprefix("tcp://"))
        if not link.attached(1000 * timeout):
            note = "; a peer whose key is not listed was refused" if door.refused else ""
            raise PeerError(f"{peer} did not connect within {timeout:g} s{note}")
    return Channel(link, peer, timeout, delay, traffic)


def connect(
    address: str,
    identity: Identity,
    peer_key: str,
    *,
    peer: str = "the server",
    timeout: float = DEFAULT_TIMEOUT,
    delay: float = 0.0,
    traffic: Traffic | None = None,
) -> Channel:
    """Reach the peer with this public key at `[HOST:]PORT`. It may start later than we do."""
    check_timing(timeout, delay)
    deadline = time.monotonic() + timeout
    with _opening(identity, address) as (link, endpoint):
        link.socket.curve_serverkey = _peer_key(peer_key)
        with link.socket.get_monitor_socket(sum(_REFUSALS)) as monitor:
            try:
                link.socket.connect(endpoint)
                while not link.attached(_POLL_MS):
                    if monitor.poll(0):
                        why = _REFUSALS[recv_monitor_message(monitor)["event"]]
                        raise PeerError(f"{peer} at {address} {why}")
                    if time.monotonic() > deadline:
                        raise PeerError(f"{peer} did not answer at {address} within {timeout:g} s")
            finally:
                link.socket.disable_monitor()
    return Channel(link, peer, timeout, delay, traffic)
