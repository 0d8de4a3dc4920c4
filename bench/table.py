"""What NumPy users wait for. Prints each operation's best time in seconds.

N is the size and PRECISION one of s, d, c and z. There are RUNS passes.
"""

import os
import timeit

import numpy as np

n = int(os.environ.get("N", "4096"))
dtype = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}[os.environ.get("PRECISION", "d")]
rng = np.random.default_rng(1)
A, B = rng.random((2, n, n)).astype(dtype)
if np.iscomplexobj(A):
    A, B = A + 1j * B, B + 1j * A
P = A + A.conj().T + 2 * n * np.eye(n, dtype=dtype)
S = P[: n // 2, : n // 2].copy()
G = A[: n // 2, : n // 2].copy()
H = A[: n // 4, : n // 4].copy()
operations = ("A @ B", "A.T @ A", "solve(A, B)", "inv(A)", "cholesky(P)", "qr(A)", "eigh(S)", "eig(H)", "svd(G)")
names = vars(np.linalg) | globals()
runs = int(os.environ.get("RUNS", "1"))
passes = [[timeit.timeit(operation, number=1, globals=names) for operation in operations] for _ in range(runs)]
for operation, *times in zip(operations, *passes, strict=True):
    print(f"{operation:14} {min(times):.3f}")
