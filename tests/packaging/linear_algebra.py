"""Checks the linear algebra of the modules named as arguments, and prints the OpenBLAS files in use."""

import importlib
import sys
from pathlib import Path

import numpy as np

N = 70
a, b = np.random.default_rng(1).standard_normal((2, N, N))


def product(*factors):
    """Multiplies without any BLAS."""
    result = factors[0]
    for factor in factors[1:]:
        result = np.einsum("ik,kj", result, factor)
    return result


def expect(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


expect(a @ b, product(a, b))
definite = product(a, a.T) + np.eye(N)
for name in sys.argv[1:]:
    linalg = importlib.import_module(name)
    expect(product(a, linalg.solve(a, b)), b)
    expect(product(linalg.inv(a), a), np.eye(N))
    lower = linalg.cholesky(definite, **({"lower": True} if "scipy" in name else {}))
    expect(product(lower, lower.T), definite)
    expect(product(*linalg.qr(a)), a)
    values, vectors = linalg.eigh(definite)
    expect(product(vectors * values, vectors.T), definite)
    u, s, vt = linalg.svd(a)
    expect(product(u * s, vt), a)
    expect(linalg.eigvals(a).sum(), a.trace())  # forwarded

maps = Path("/proc/self/maps").read_text().splitlines()
print(*{line.split()[-1] for line in maps if "openblas" in line}, sep="\n")
