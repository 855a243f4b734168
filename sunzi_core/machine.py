"""The machine's memory and cores."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import gmpy2
import psutil
from threadpoolctl import ThreadpoolController

from sunzi_core.errors import InputError, ResourceError
from sunzi_core.integers import in_range

T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound=Sequence[Any])

_UNITS = ("B", "kB", "MB", "GB", "TB", "PB", "EB")
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    """The bytes that this process can still take."""
    free = psutil.virtual_memory().available
    used = psutil.Process().memory_info()
    if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        free = min(free, int(limit) - used.rss + used.shared)  # mapped files can be dropped
    if hasattr(psutil, "RLIMIT_AS") and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - used.vms)
    return max(free, 0)


def require_memory(needed: float, job: str) -> None:
    """Refuse a job, before it starts, if it would not fit."""
    if needed > (free := free_memory()):
        raise ResourceError(
            f"{job} needs about {format_size(needed)} of memory, and {format_size(free)} is free"
        )


def format_size(size: float) -> str:
    """A number of bytes, for people.

    >>> format_size(13_400_000)
    '13.4 MB'
    """
    power = min((len(str(int(size))) - 1) // 3, len(_UNITS) - 1)
    return f"{size / 1000**power:.3g} {_UNITS[power]}"


def parse_size(text: str) -> int:
    """The bytes in a size as people write it.

    >>> parse_size("16GB"), parse_size("1.5 kib")
    (16000000000, 1536)
    """
    match = re.fullmatch(r"\s*(\d{1,20}(?:\.\d+)?)\s*(?:([KMGTPE])(I?)B?|B)\s*", text.upper())
    if not match:
        raise InputError(f"{text!r} is not a size: write it like 16GB or 500MiB")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** " KMGTPE".index(prefix or " "))


def job_count(jobs: int | None = None) -> int:
    """`jobs`, checked; by default the number of cores that this process may use."""
    if jobs is not None:
        return in_range(jobs, 1, 1024, "the number of jobs")
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked child inherits none of the threads."""
    return ThreadPoolExecutor(
        threads, initializer=lambda: gmpy2.set_context(gmpy2.context(allow_release_gil=True))
    )


@contextmanager
def collector_paused() -> Iterator[None]:
    """Hold off the cycle collector while other threads run.

    It works on whichever thread wakes it, and freeing a PARI object off the main thread crashes.
    """
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def thread_map(
    function: Callable[[T], R], items: Iterable[T], jobs: int | None = None, *, blas: bool = False
) -> list[R]:
    """Map on `jobs` threads, for NumPy, FFTW and gmpy2: never Sage, and never nested.

    If the function multiplies matrices, `blas` keeps each thread to one core.

    >>> thread_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    threads, items = job_count(jobs), list(items)
    with _blas().limit(limits=1, user_api="blas") if blas else nullcontext():
        if min(threads, len(items)) <= 1:
            return [function(item) for item in items]
        with collector_paused():
            return list(_pool(threads, os.getpid()).map(function, items))


def chunks(items: S, most: int, multiple: int = 1) -> list[S]:
    """Cut a sequence into even runs of at most `most`, their number a multiple of `multiple`.

    >>> chunks("abcdefg", 5), chunks("abcdefg", 3, 2), chunks("a", 3, 2)
    (['abc', 'defg'], ['a', 'bc', 'de', 'fg'], ['a'])
    """
    size = len(items)
    count = min(size, -(-size // (max(most, 1) * multiple)) * multiple)
    return [cast(S, items[i * size // count : (i + 1) * size // count]) for i in range(count)]


def map_chunks(
    function: Callable[[S], Iterable[R]], items: S, most: int, jobs: int | None = None
) -> list[R]:
    """`thread_map` for a function that works on up to `most` items at once."""
    parts = thread_map(function, chunks(items, most, job_count(jobs)), jobs, blas=True)
    return [result for part in parts for result in part]
