"""One comparison of two ciphertexts: what releasing it safely costs, and what width costs."""

from collections.abc import Iterator

import xcmp
from sunzi.bench import Figure, median_seconds
from xcmp import printed

WIDE_LIMIT = 50  # a 64-bit comparison may take this many times a 13-bit one


def _milliseconds(bits: int) -> tuple[float, int]:
    public, secret = xcmp.generate_keys(xcmp.Parameters.choose(bits))
    a, b = (xcmp.encrypt(public, 2**bits - less) for less in (1, 2))
    if xcmp.decrypt(secret, xcmp.release(xcmp.greater(public, a, b))) != 1:
        raise AssertionError("the comparison is wrong")
    seconds = median_seconds(lambda: xcmp.release(xcmp.greater(public, a, b)), 15)
    return 1000 * seconds, public.parameters.degree


def measure() -> Iterator[Figure]:
    public, _ = xcmp.generate_keys(xcmp.Parameters.choose(13))
    a, b = printed.encrypt(public, 5), printed.encrypt(public, 4)
    paper = 1000 * median_seconds(lambda: printed.greater(public, a, b), 15)
    (narrow, degree), (wide, wide_degree) = _milliseconds(13), _milliseconds(64)
    if degree != wide_degree:
        raise AssertionError("the two widths must share a ring degree")
    yield Figure("13 bits, released, against Algorithm 1 as printed", narrow, "ms", paper)
    yield Figure(
        f"64 bits, released, against {WIDE_LIMIT} times 13 bits (m = {degree})",
        wide,
        "ms",
        WIDE_LIMIT * narrow,
        target=1,
    )
