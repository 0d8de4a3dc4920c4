"""Sends this process's large BLAS and LAPACK calls, such as NumPy's and SciPy's, to the GPU."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

__all__ = ["Summary", "disable", "enable", "summary"]


def _load() -> ctypes.CDLL:
    try:  # under `hoist run`, a second copy would stand in front of the first
        return ctypes.CDLL("libhoist.so.0", os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    except OSError:
        return ctypes.CDLL(str(Path(__file__).parent / "lib/libhoist.so.0"), os.RTLD_GLOBAL)


@functools.cache
def _control() -> Callable[[bytes], bytes]:
    try:
        library = _load()
    except OSError as error:
        print(f"hoist: staying on the CPU: {error}", file=sys.stderr)
        return lambda _: b""
    # A handle points at the library's address. The fourth word of the ELF header there is its entry point.
    start = ctypes.c_size_t.from_address(library._handle).value
    entry = (ctypes.c_size_t * 4).from_address(start)[3]
    if not entry:
        raise RuntimeError("this process already runs under a Hoist that is older than 0.2")
    return ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)(start + entry)


@dataclass(frozen=True, repr=False)
class Summary:
    """Where the time in BLAS and LAPACK has gone. It shows as a table, in a terminal or a notebook."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        return self.html


def enable() -> None:
    """Turns Hoist on, for the modules that are loaded and those that follow."""
    _control()(b"tally")
    _control()(b"enable")


def disable() -> None:
    """Leaves every call to the CPU library again, uncounted."""
    _control()(b"disable")


def summary() -> Summary:
    """The calls so far, while Hoist was enabled."""
    return Summary(_control()(b"text").decode(), _control()(b"html").decode())
