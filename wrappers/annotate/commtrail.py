"""Annotations for a trace: regions, counters, marks, and names for tags. Untraced, they do nothing.

    with commtrail.region("assemble"):
        commtrail.value("cells", 4096)

    @commtrail.region("solve")
    def solve(): ...
"""
from __future__ import annotations

import ctypes
import functools
from typing import Any, Callable, TypeVar, cast

__all__ = ["counter", "mark", "name_tag", "region", "value"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Annotations(ctypes.Structure):
    """As in <commtrail/annotate.h>. The calls are short, so they keep the GIL."""
    _fields_ = [
        ("region_begin", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        ("region_end", ctypes.PYFUNCTYPE(None)),
        ("value", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64)),
        ("counter", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_double)),
        ("mark", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        ("name_tag", ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p)),
    ]


def _find_tracer() -> _Annotations | None:
    try:
        return _Annotations.in_dll(ctypes.CDLL(None), "commtrail_annotations_v1")
    except ValueError:
        return None


_tracer = _find_tracer()


def _bytes(name: str) -> bytes:
    return name.encode(errors="replace")


class region:
    """A named part of the run on this thread, as a context manager or as a decorator. Regions nest."""

    def __init__(self, name: str) -> None:
        self._name = _bytes(name)

    def __enter__(self) -> None:
        if _tracer:
            _tracer.region_begin(self._name)

    def __exit__(self, *exception: object) -> None:
        if _tracer:
            _tracer.region_end()

    def __call__(self, function: _Function) -> _Function:
        @functools.wraps(function)
        def in_region(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(_Function, in_region) if _tracer else function


def value(name: str, number: int) -> None:
    """Attaches a whole number to the innermost open region."""
    if _tracer:
        _tracer.value(_bytes(name), number)


def counter(name: str, number: float) -> None:
    """Records a quantity that viewers draw over time."""
    if _tracer:
        _tracer.counter(_bytes(name), number)


def mark(name: str) -> None:
    """Records a named instant."""
    if _tracer:
        _tracer.mark(_bytes(name))


def name_tag(tag: int, name: str) -> None:
    """Names a message tag for the whole trace. One rank's call is enough."""
    if _tracer:
        _tracer.name_tag(tag, _bytes(name))
