import os
import queue
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sunzi_core.channels import Identity, PeerError, connect, listen, run_pair, run_parties
from sunzi_core.errors import InputError

both = pytest.mark.parametrize("processes", [False, True])


def hear(channel):
    return channel.receive_json("word")


@both
@pytest.mark.parametrize("count", [2, 3, 16])
def test_all_parties_sum_their_arrays_in_one_round(processes, count):
    def party(channels):
        (me,) = set(range(count)) - set(channels)
        mine = np.arange(6, dtype=np.uint64).reshape(3, 2).T + me
        for channel in channels.values():
            channel.send_array("share", mine)
        return mine + sum(c.receive_array("share", np.uint64, (2, 3)) for c in channels.values())

    run = run_parties([party] * count, processes=processes)
    expected = np.arange(6).reshape(3, 2).T * count + sum(range(count))
    assert all((result == expected).all() for result in run.results)
    assert run.rounds == 1
    assert run.bytes_sent == count * (count - 1) * (48 + 12 + len("share"))
    assert run.bytes_sent == sum(traffic.bytes_received for traffic in run.traffic)


@both
@pytest.mark.parametrize("order", [1, -1])
def test_a_large_last_message_outlives_its_sender(processes, order):
    def sender(channel):
        array = np.arange(1 << 21)
        channel.send_array("large", array)
        array[:] = 0
        channel.send_array("empty", array[:0])

    def reader(channel):
        time.sleep(0.3)
        total = channel.receive_array("large", np.int64, (1 << 21,)).sum()
        return total, channel.receive_array("empty", np.int64, (0,)).size

    results = run_pair(*[reader, sender][::order], processes=processes).results[::order]
    assert results[0] == (sum(range(1 << 21)), 0)


@both
def test_delay_is_paid_once_a_round(processes):
    def client(channel):
        start = time.perf_counter()
        for _ in range(30):
            channel.send_json("word", 1)
        hear(channel)
        return time.perf_counter() - start

    def server(channel):
        channel.send_json("word", [hear(channel) for _ in range(30)])

    run = run_pair(client, server, processes=processes, delay=0.1)
    assert run.rounds == 2 and 0.2 <= run.results[0] < 3


@both
def test_a_stall_times_out(processes):
    with pytest.raises(PeerError, match="the server stalled"):
        run_pair(hear, lambda _: time.sleep(1.5), processes=processes, timeout=1)


@both
@pytest.mark.parametrize("order", [1, -1])
def test_a_hang_up_is_noticed_at_once(processes, order):
    with pytest.raises(PeerError, match="hung up"):
        run_pair(*[hear, lambda _: time.sleep(0.2)][::order], processes=processes, timeout=1000)


def test_a_killed_party_is_named():
    with pytest.raises(PeerError, match="the server died"):
        run_pair(hear, lambda _: os.kill(os.getpid(), signal.SIGKILL), processes=True, timeout=5)


@both
def test_the_first_cause_is_the_error_raised(processes):
    def server(channel):
        raise InputError("bad data")

    with pytest.raises(InputError, match="bad data"):
        run_pair(hear, server, processes=processes)


@pytest.mark.parametrize(
    ("send", "receive", "message"),
    [
        (lambda c: c.send("other", b"1"), hear, "'other' where 'word' was due"),
        (lambda c: c.send("word", b"[" * 10**5), hear, "not JSON"),
        (lambda c: c.send("x", b"\xff"), lambda c: c.receive_integers("x", 1, 200), "range"),
        (lambda c: c.send("x", b"123"), lambda c: c.receive_array("x", "u2", (2,)), "3 bytes"),
        (lambda c: c.agree({"bits": 8}), lambda c: c.agree({"bits": 9}), "disagrees on 'bits'"),
        (lambda c: c.send_json("terms", 5), lambda c: c.agree({}), "malformed terms"),
    ],
)
def test_malformed_messages(send, receive, message):
    with pytest.raises(PeerError, match=message):
        run_pair(receive, send)


def test_only_the_listed_peer_gets_in(tmp_path):
    Identity().save(tmp_path / "id")
    server, client, stranger = Identity.load(tmp_path / "id"), Identity(), Identity()
    assert (tmp_path / "id").stat().st_mode & 0o777 == 0o600
    addresses = queue.SimpleQueue()

    def serve(timeout):
        with listen("0", server, client.public, timeout=timeout, ready=addresses.put) as channel:
            return hear(channel)

    with ThreadPoolExecutor() as pool:
        served = pool.submit(serve, 20)
        address = addresses.get(timeout=20)
        assert address.startswith("127.0.0.1:")
        with pytest.raises(PeerError, match="does not list our key"):
            connect(address, stranger, server.public)
        with pytest.raises(PeerError, match="does not hold the key"):
            connect(address, client, stranger.public)
        with pytest.raises(InputError, match="in use"):
            listen(address, server, client.public)
        with connect(address, client, server.public) as channel:
            channel.send_json("word", "friend")
        assert served.result() == "friend"

        served = pool.submit(serve, 1)
        with pytest.raises(PeerError):
            connect(address := addresses.get(timeout=20), stranger, server.public, timeout=1)
        with pytest.raises(PeerError, match="not listed was refused"):
            served.result()
    with pytest.raises(PeerError, match="did not answer"):
        connect(address, client, server.public, timeout=0.1)


@pytest.mark.parametrize("address", ["", "host", "70000", "ipc://x:1", "*:5"])
def test_bad_addresses(address):
    with pytest.raises(InputError, match="not an address"):
        listen(address, Identity(), Identity().public)
