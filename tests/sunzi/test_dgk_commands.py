import json
import subprocess
import sys

import pytest

import dgk

TOY = ("--modulus-bits", 512, "--insecure")


def test_compare_is_exact_under_the_default_keys(cli, tmp_path):
    (tmp_path / "in.csv").write_text("a;b\n-2;-2\n9007199254740993;9007199254740992\n-5;3\n")
    report = cli.json("dgk", "compare", "--in", "in.csv", "--bits", 64, "--signed")
    assert report["result"] == [1, 0, 1]
    assert report["bytes_sent"] > 64 * 400 and set(report["seconds"]) == {"keygen", "protocol"}


def test_raw_comparison_is_not_limited_by_the_modulus(cli, tmp_path):
    (tmp_path / "in.csv").write_text(f"{2**599},{2**599 - 1}\n0,{2**600 - 1}\n")
    words = ("dgk", "compare", "--in", "in.csv", "--bits", 600, *TOY)
    assert cli.run(*words, "--method", "raw").stdout == "0\n1\n"
    assert "no room to mask" in cli.error(*words)


def test_the_paillier_key_grows_to_hold_wide_inputs():
    keys = dgk.generate_keys(600, security=40, insecure=True).public
    assert (keys.bitwise.n.bit_length(), keys.values.n.bit_length()) == (512, 768)


@pytest.mark.parametrize(
    ("text", "result"), [("1,3,3\n2,2,2\n0,1,2\n", [1, 0, 2]), ("3\n" * 1030, [0] * 1030)]
)
def test_argmax(cli, tmp_path, text, result):
    (tmp_path / "in.csv").write_text(text)
    assert cli.json("dgk", "argmax", "--in", "in.csv", "--bits", 2, *TOY)["result"] == result


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"{2**33},5", (), "line 1, column 1"),
        ("-2,5", (), "out of range"),
        ("1,2,3", (), "3 columns"),
        ("1,2", ("--modulus-bits", 1024), "--insecure"),
        ("1,2", ("--modulus-bits", 2048, "--security", 128), "not 128"),
        ("1,2", ("--slots", 100), "fewer slots"),
        ("1", ("--connect", 1), "--identity"),
        ("1,2", (*TOY, "--timeout", 0), "time-out"),
    ],
)
def test_bad_input(cli, tmp_path, text, options, message):
    (tmp_path / "in.csv").write_text(text)
    assert message in cli.error("dgk", "compare", "--in", "in.csv", "--bits", 32, *options)


def test_each_party_alone(cli, tmp_path):
    (tmp_path / "client.csv").write_text("1,9\n7,2\n")
    (tmp_path / "server.csv").write_text("4\n8\n")
    client, server = (cli.json("identity", "--out", name)["public_key"] for name in "cs")
    assert cli.json("identity", "--in", "c")["public_key"] == client
    cli.json("dgk", "keygen", "--out", "keys", *TOY)
    assert "exists" in cli.error("dgk", "keygen", "--out", "keys", *TOY)
    assert dgk.load_public_key(tmp_path / "keys/public.key", insecure=True).n.bit_length() == 512

    def meet(*options):
        words = "dgk argmax --in server.csv --bits 4 --keys keys --insecure --json --timeout 30"
        words += f" --listen 0 --identity s --peer {client}"
        command = [sys.executable, "-m", "sunzi", *words.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
            address = process.stderr.readline().split()[-1]
            link = ("--connect", address, "--identity", "c", "--peer", server)
            return cli.run(
                "dgk", "argmax", "--in", "client.csv", *link, *options
            ), process.communicate()

    done, (served, _) = meet("--bits", 4, "--insecure")
    assert (done.stdout, json.loads(served)["result"]) == ("1\n2\n", None)
    done, (_, complaint) = meet("--bits", 5, "--insecure")
    assert done.returncode == 2 and "disagrees on 'bits'" in done.stderr and "'bits'" in complaint
    done, (_, complaint) = meet("--bits", 4)
    assert "insecure" in done.stderr and "hung up" in complaint
