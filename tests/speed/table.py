"""What NumPy users wait for. Prints each operation's best time in seconds, with RUNS runs of each."""

import os
import timeit

import numpy as np

rng = np.random.default_rng(1)
A = rng.random((4096, 4096))
B = rng.random((4096, 4096))
P = A + A.T + 8192 * np.eye(4096)
S = P[:2048, :2048].copy()
G = A[:2048, :2048].copy()
for operation in ("A @ B", "A.T @ A", "solve(A, B)", "inv(A)", "cholesky(P)", "qr(A)", "eigh(S)", "svd(G)"):
    names = vars(np.linalg) | globals()
    best = min(timeit.repeat(operation, number=1, repeat=int(os.environ.get("RUNS", "1")), globals=names))
    print(f"{operation:14} {best:.3f}")
