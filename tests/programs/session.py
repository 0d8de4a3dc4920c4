"""What a NumPy user types. Each result is checked against products with a vector."""

import numpy as np


def times(matrix, vector):
    return (matrix * vector).sum(axis=1)


def near(got, wanted, tolerance=1e-10):
    assert np.abs(got - wanted).max() <= tolerance * np.abs(wanted).max()


n = 150
generator = np.random.default_rng(1)
a, b = generator.standard_normal((2, n, n))
x = generator.standard_normal(n)
z = a + 1j * b

near(times(a @ b, x), times(a, times(b, x)))
near(times(a[:70, 20:] @ b.T[20:], x), times(a[:70, 20:], times(b.T[20:], x)))
near(times(z @ z.conj().T, x), times(z, times(z.conj().T, x)))
near(times(a.astype("f") @ b.astype("f"), x), times(a, times(b, x)), 1e-5)
s = a.T @ a + n * np.eye(n)
near(times(s, x), times(a.T, times(a, x)) + n * x)
near(times(a, times(np.linalg.solve(a, b), x)), times(b, x))
near(times(a, times(np.linalg.inv(a), x)), x)
lower = np.linalg.cholesky(s)
near(times(lower, times(lower.T, x)), times(s, x))
q, r = np.linalg.qr(a)
near(times(q, times(r, x)), times(a, x))
near(np.linalg.slogdet(a)[1], np.log(np.abs(np.diag(r))).sum())
values, vectors = np.linalg.eig(a)
near(times(a, times(vectors, x)), times(vectors, values * x))
near(np.poly(np.roots(x[:12])) * x[0], x[:12])
print("all results are right")
