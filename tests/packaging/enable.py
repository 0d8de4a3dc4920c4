"""Turns Hoist on, off and on again. The argument says whether it first does so before or after NumPy is in use."""

import sys

import hoist

if sys.argv[1] == "before":
    hoist.enable()

import numpy as np
from scipy import linalg

a, b = np.random.default_rng(1).standard_normal((2, 70, 70))


def compute():
    product = a @ b
    np.testing.assert_allclose(product, np.einsum("ik,kj", a, b), atol=1e-10)
    np.testing.assert_allclose(linalg.lu_solve(linalg.lu_factor(a), product), b, atol=1e-9)
    np.testing.assert_allclose(linalg.blas.dnrm2(a[0]), np.sqrt(np.sum(a[0] ** 2)))


def counts():
    """The calls of dgemm and dgetrs on the device, and of dnrm2 on the CPU."""
    rows = {row[0]: row for row in map(str.split, repr(hoist.summary()).splitlines())}
    return [int(rows[name][column]) for name, column in (("dgemm", 1), ("dgetrs", 1), ("dnrm2", 3))]


compute()
hoist.enable()
compute()
done = 2 if sys.argv[1] == "before" else 1
assert counts() == [done] * 3, hoist.summary()
hoist.disable()
compute()
assert counts() == [done] * 3, hoist.summary()
hoist.enable()
compute()
assert counts() == [done + 1] * 3, hoist.summary()
assert f"<tr><td>dgemm</td><td>{done + 1}</td>" in hoist.summary()._repr_html_()
