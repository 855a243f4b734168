import os
import time
from pathlib import Path

import pytest

import switchable
from sunzi_core.channels import Channel, PeerError, run_pair
from sunzi_core.errors import InputError, NoiseError
from sunzi_core.randomness import SYSTEM
from switchable import encrypt, proxy, server


def test_a_proxy_that_dies(secret, key, monkeypatch):
    monkeypatch.setattr(proxy, "_answer", lambda *_: os._exit(1))
    with pytest.raises(PeerError, match="proxy 1 died"):
        switchable.evaluate(switchable.share(secret), [encrypt(key, 1)], processes=True)


@pytest.mark.parametrize(
    ("form", "garble", "message"),
    [
        ("mul", lambda values, n: [], "proxy 1 sent a malformed 'answer'"),
        ("mul", lambda values, n: [0] * len(values), "proxy 1 sent nonsense"),
        ("mul", lambda values, n: [SYSTEM.below(n) ** 2 for _ in values], "a cloud sent nonsense"),
        ("add", lambda values, n: [SYSTEM.below(n) ** 2 for _ in values], "decryption failed"),
    ],
)
def test_a_proxy_that_answers_nonsense(key, compute, monkeypatch, form, garble, message):
    send = Channel.send_integers

    def garbled(self, label, values, bound):
        send(self, label, garble(values, key.n) if label == "answer" else values, bound)

    monkeypatch.setattr(Channel, "send_integers", garbled)
    with pytest.raises((PeerError, NoiseError), match=message):
        compute([encrypt(key, 3, form) ** 2])


@pytest.mark.parametrize(
    "bad", [7, ["halves", -1], ["sums", 1, [[[[1, 1]]]]], ["sums", 0, [3]], ["sums", 0, [["a"]]]]
)
def test_a_malformed_request(secret, bad):
    share = switchable.share(secret)[1]

    def ask(channel):
        channel.agree(share.terms(1))
        channel.send_json("request", bad)

    with pytest.raises(PeerError, match="malformed request"):
        run_pair(ask, lambda channel: switchable.serve_proxy(channel, share))


def test_shares_that_do_not_belong_together(secret, key):
    (a, b, c), other = switchable.share(secret, 3), switchable.share(secret, 3)
    for shares, message in (
        ([a, b, other[2]], "dealing"),
        ([a, c, b], "share"),
        ([a, b], "3 clouds, not 2"),
        ([b, a, c], "not the server's"),
    ):
        with pytest.raises((PeerError, InputError), match=message):
            switchable.evaluate(shares, [encrypt(key, 1)])


def test_a_job_may_outlast_the_time_out(secret, key, monkeypatch):
    prepare = server._Job._prepare
    monkeypatch.setattr(server._Job, "_prepare", lambda *a: time.sleep(0.1) or prepare(*a))
    monkeypatch.setattr(server, "_PIECE", 2)
    numbers = [encrypt(key, i) for i in range(15)]
    results = switchable.evaluate(switchable.share(secret, 3), numbers, timeout=1)
    assert [switchable.decrypt(secret, x) for x in results] == list(range(15))


def test_files(secret, tmp_path):
    shares = switchable.share(secret, 3)
    public, private, *clouds = switchable.save_keys(secret, shares, tmp_path / "keys")
    assert switchable.load_public_key(public, insecure=True) == secret.public
    assert switchable.load_secret_key(private, insecure=True) == secret
    assert [switchable.load_share(path, insecure=True) for path in clouds] == shares
    assert {path.stat().st_mode & 0o777 for path in (private, *clouds)} == {0o600}
    with pytest.raises(InputError, match="insecure"):
        switchable.load_share(clouds[0])
    with pytest.raises(InputError, match="exists"):
        switchable.save_keys(secret, shares, tmp_path / "keys")
    assert str(secret.p) not in repr(secret) and str(shares[1].x) not in repr(shares)


def test_files_of_version_1():
    folder = Path(__file__).with_name("version1")
    secret = switchable.load_secret_key(folder / "secret.key", insecure=True)
    shares = [
        switchable.load_share(folder / f, insecure=True) for f in ("server.key", "proxy-1.key")
    ]
    key = switchable.load_public_key(folder / "public.key", insecure=True)
    [result] = switchable.evaluate(shares, [encrypt(key, -2, bits=2) ** 9])
    assert switchable.decrypt(secret, result) == -512
