"""Calls each row-major Level-3 routine of CBLAS three times at size N, for sweep.py to read from the log."""

import ctypes
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

ROW_MAJOR, NO_TRANSPOSE, LOWER, NON_UNIT, LEFT = 101, 111, 122, 131, 141
library = ctypes.CDLL("libhoist.so")
n = int(os.environ.get("N", "4096"))
leading = n + 3


def calls(dtype: type[Any]) -> Iterator[tuple[Any, ...]]:
    real = ctypes.c_float if dtype in (np.float32, np.complex64) else ctypes.c_double
    is_complex = np.issubdtype(dtype, np.complexfloating)
    one, zero = ((real * 2)(value, 0) if is_complex else real(value) for value in (1, 0))
    matrices = [np.full((n, leading), 1 / n, dtype) for _ in range(3)]
    np.fill_diagonal(matrices[0], 1)
    a, b, c = ((ctypes.c_void_p(matrix.ctypes.data), leading) for matrix in matrices)
    yield "gemm", NO_TRANSPOSE, NO_TRANSPOSE, n, n, n, one, *a, *b, zero, *c
    for kind in ("sy", "he") if is_complex else ("sy",):
        alpha, beta = (one, zero) if kind == "sy" else (real(1), real(0))
        yield kind + "mm", LEFT, LOWER, n, n, one, *a, *b, zero, *c
        yield kind + "rk", LOWER, NO_TRANSPOSE, n, n, alpha, *a, beta, *c
        yield kind + "r2k", LOWER, NO_TRANSPOSE, n, n, one, *a, *b, beta, *c
    for routine in ("trmm", "trsm"):
        yield routine, LEFT, LOWER, NO_TRANSPOSE, NON_UNIT, n, n, one, *a, *b


for letter, precision in zip("sdcz", (np.float32, np.float64, np.complex64, np.complex128), strict=True):
    for name, *arguments in calls(precision):
        for _ in range(3):
            library[f"cblas_{letter}{name}"](ROW_MAJOR, *arguments)
