import pytest

from sunzi_core import container
from sunzi_core.errors import InputError, KeyMismatchError


def read(path, kind="thing", fingerprint=None):
    with container.reading(path, kind, fingerprint) as contents:
        return contents.fields["n"], [bytes(blob) for blob in contents.blobs]


@pytest.fixture
def path(tmp_path):
    container.write(tmp_path / "f", "thing", "abc", {"n": 3}, iter([b"one", b"", b"three"]))
    return tmp_path / "f"


def test_round_trip(path):
    assert read(path, fingerprint="abc") == (3, [b"one", b"", b"three"])


def test_every_cut_and_every_changed_byte_is_refused(path):
    data = path.read_bytes()
    for i in range(len(data)):
        for damaged in (data[:i], data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged|not a sunzi file|version"):
                read(path)


def test_another_kind_or_key(path):
    with pytest.raises(InputError, match="'thing' file, not a 'key' file"):
        read(path, "key")
    with pytest.raises(KeyMismatchError, match="another key"):
        read(path, fingerprint="xyz")


def test_a_missing_field_is_blamed_on_the_file(path):
    container.write(path, "thing", "abc", {})
    with pytest.raises(InputError, match="not a well-formed thing"):
        read(path)


def test_keys_are_private_and_never_overwritten(path):
    key = path.with_name("key")
    container.write(key, "thing", "abc", {"n": 1}, key=True, secret=True)
    assert key.stat().st_mode & 0o777 == 0o600
    for target, is_key in ((key, False), (key, True), (path, True)):
        with pytest.raises(InputError, match="never"):
            container.write(target, "thing", "abc", {"n": 2}, key=is_key)
    assert (read(key)[0], read(path)[0]) == (1, 3)


def test_a_failed_write_leaves_the_old_file_alone(path):
    with pytest.raises(ZeroDivisionError):
        container.write(path, "thing", "abc", {"n": 4}, (bytes(1 // n) for n in (1, 0)))
    assert read(path)[0] == 3
    assert list(path.parent.iterdir()) == [path]
