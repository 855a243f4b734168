"""Instances as JSON files of plain integers, to exchange with other programs."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from gmpy2 import mpz

from attacks.instances import FactoringInstance, GCDInstance, Hint, Instance
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike, read_text, writing
from sunzi_core.sheets import parse_integer


def read_object(path: PathLike) -> dict[str, Any]:
    """The object in a JSON file, with its keys in lower case and its integers of any length."""
    try:
        data = json.loads(read_text(path), parse_int=parse_integer, object_pairs_hook=normalise)
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold one JSON object")
    return data


def write_object(path: PathLike, data: Mapping[str, Any], secret: bool = False) -> None:
    """Write JSON. gmpy2's integers become hexadecimal strings, which no reader rounds."""
    with writing(path, key=secret, secret=secret) as file:
        file.write(json.dumps(data, indent=1, default=hex).encode() + b"\n")


def normalise(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """Fields by their names in lower case, with underscores."""
    result = {}
    for key, value in pairs:
        if (name := str(key).strip().lower().replace("-", "_").replace(" ", "_")) in result:
            raise InputError(f"{name!r:.60} is given twice")
        result[name] = value
    return result


def check_names(given: Collection[str], known: Collection[str], required: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = get_close_matches(name[:60], known, 1)
            advice = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
            raise InputError(f"there is no parameter {name!r:.60}: {advice}")
    if missing := [name for name in required if name not in given]:
        raise InputError(f"no value is given for {', '.join(missing)}")


def number(value: Any, name: str) -> Any:
    """An integer that may have been written as a string, or as 9e5. Anything else is left alone."""
    if isinstance(value, str):
        try:
            return parse_integer(value.strip())
        except ValueError as error:
            raise InputError(f"{name}: {value!r:.40} {error}") from None
    exact = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if exact else value


def numbers(values: Any, name: str) -> list[Any]:
    if not isinstance(values, list | tuple):
        raise InputError(f"{name} must be a list")
    return [number(value, name) for value in values]


def _build(kind: Any, data: Any, required: Collection[str]) -> Any:
    if not isinstance(data, dict):
        raise InputError("the hint must be an object")
    data = {name: value for name, value in data.items() if value is not None}
    check_names(data, [field.name for field in fields(kind)], required)
    for name, value in data.items():
        if name == "hint":
            data[name] = _build(Hint, value, ("kappa", "first", "boxes"))
        elif name == "boxes":
            data[name] = [numbers(box, "a box") for box in numbers(value, name)]
        else:
            data[name] = (numbers if name in ("samples", "first") else number)(value, name)
    return kind(**data)


def read_instance(path: PathLike) -> Instance:
    """Read an instance. Integers may be JSON numbers, or strings in decimal or 0x hexadecimal."""
    data = read_object(path)
    try:
        if "n" in data:
            return _build(FactoringInstance, data, ())
        return _build(GCDInstance, data, ("rho", "eta", "samples"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_instance(path: PathLike, instance: Instance) -> None:
    """Write an instance, with the fields of its class.

    >>> path = getfixture("tmp_path") / "n.json"
    >>> write_instance(path, FactoringInstance(1009 * 1013))
    >>> json.loads(path.read_text()), read_instance(path).n
    ({'n': '0xf98a5'}, mpz(1022117))
    """

    def plain(value: Any) -> dict[str, Any]:
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        return {k: plain(v) if k == "hint" else v for k, v in given.items() if v is not None}

    write_object(path, plain(instance))


def write_primes(path: PathLike, primes: Iterable[int]) -> None:
    """Write what an attack found, as a secret: over no other file, and for its owner alone."""
    write_object(path, {"primes": [mpz(p) for p in primes]}, secret=True)
