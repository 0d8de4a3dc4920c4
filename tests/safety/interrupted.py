"""Forks a pool and takes an interrupt, between two products."""

import multiprocessing
import os
import signal
import time

import numpy as np


def multiplies(n):
    return bool((np.ones((n, n)) @ np.full((n, n), 2.0) == 2 * n).all())


assert multiplies(60)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(pool.map(multiplies, [50] * 4))
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(30)
except KeyboardInterrupt:
    print("interrupted")
assert multiplies(60)
print("right")
