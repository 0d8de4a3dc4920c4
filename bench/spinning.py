"""Times large calls in a quiet loop, and just after a product that leaves the wheel's threads spinning.

Each line has a routine, a size, and the median seconds of the quiet call, the other call and that product.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import blas, lapack

Call = Callable[[], object]


def medians(*calls: Call) -> list[float]:
    time.sleep(0.3)
    rounds = []
    for _ in range(15):
        ends = [time.perf_counter()]
        for call in calls:
            call()
            ends.append(time.perf_counter())
        rounds.append(np.diff(ends))
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    small = np.ones((300, 300), order="F")
    disturb = partial(blas.dgemm, 1.0, small, small, c=small.copy("F"), overwrite_c=True)
    for n in 2000, 4000:
        a, b = np.ones((n, n), order="F"), np.ones((n, n), order="F")
        identity = np.eye(n, order="F")
        calls: dict[str, Call] = {
            "dgemm": partial(blas.dgemm, 1.0, a, b, c=a.copy("F"), overwrite_c=True),
            "dtrsm": partial(blas.dtrsm, 1.0, identity, b, overwrite_b=True),
            "dgetrf": partial(lapack.dgetrf, identity, overwrite_a=True),
        }
        for routine, call in calls.items():
            call()
            print(routine, n, *medians(call), *reversed(medians(disturb, call)))


if __name__ == "__main__":
    main()
