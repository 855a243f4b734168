from dataclasses import replace

import pytest

import xcmp
from sunzi_core import container
from sunzi_core.errors import InputError


@pytest.fixture
def pair(keys):
    return keys(xcmp.Parameters.choose(4, largest=1))


def test_an_integer_keeps_its_bounds(pair, tmp_path):
    public, secret = pair
    xcmp.Integer.save_all(tmp_path / "w", [xcmp.encrypt_integer(public, v, -1, 0) for v in (-1, 0)])
    results = [weight.result(public) for weight in xcmp.Integer.load_all(tmp_path / "w", public)]
    assert [(r.low, r.high, xcmp.decrypt(secret, xcmp.release(r))) for r in results] == [
        (-1, 0, -1),
        (-1, 0, 0),
    ]


def test_messages_that_differ_do_not_share_a_file(pair, tmp_path):
    number = xcmp.encrypt(pair[0], 1)
    for messages in ([], [number, replace(number, fingerprint="other")]):
        with pytest.raises(InputError):
            xcmp.Number.save_all(tmp_path / "n", messages)
    assert not list(tmp_path.iterdir())


def test_parts_that_are_not_fresh_ciphertexts(pair):
    public, _ = pair
    number = xcmp.encrypt(public, 1)
    reply = xcmp.release(xcmp.greater(public, number, 0))
    for parts in [(), (b"junk",), (number.parts[0][:-8],), reply.parts]:
        with pytest.raises(InputError):
            xcmp.greater(public, replace(number, parts=parts), 0)


def test_a_tree_in_the_documented_format(tmp_path):
    schema = {"features": 1, "encoding": "rank", "bits": 1, "classes": None, "names": ["x"]}
    schema["cuts"] = [[2**31 + 0x3F800000]]  # 1.0
    fields = {"schema": schema, "nodes": [0, None, None], "thresholds": [0], "labels": [0.5, -2.0]}
    container.write(tmp_path / "tree", "XCMP tree", "", fields)
    tree = xcmp.Tree.load(tmp_path / "tree")
    assert [tree.schema.encode([x]) for x in (1.0, 1.0000001)] == [[0], [1]]
    assert tree.labels == [0.5, -2.0]
    container.write(tmp_path / "tree", "XCMP tree", "", {**fields, "nodes": [0, None]})
    with pytest.raises(InputError, match="form a tree"):
        xcmp.Tree.load(tmp_path / "tree")
