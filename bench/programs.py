"""Ordinary scikit-learn and SciPy programs, for bench/report to time as whole processes. Each prints a checksum."""

import sys
from collections.abc import Callable

import numpy as np
from scipy import linalg

random = np.random.default_rng(7)


def discriminant_analysis() -> float:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    labels = random.integers(8, size=14000)
    samples = random.random((labels.size, 2400)) + 0.1 * random.random((8, 2400))[labels]
    return float(np.abs(LinearDiscriminantAnalysis().fit(samples, labels).coef_).sum())


def kernel_ridge() -> float:
    from sklearn.kernel_ridge import KernelRidge

    points = random.standard_normal((11000, 400))
    model = KernelRidge(kernel="rbf").fit(points, np.cos(points[:, :5].sum(axis=1)))
    return float(np.abs(model.dual_coef_).sum())


def gaussian_process() -> float:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    points = random.random((2400, 5))
    values = np.cos(5 * points).sum(axis=1) + 0.1 * random.standard_normal(len(points))
    model = GaussianProcessRegressor(kernels.RBF(), alpha=0.01).fit(points, values)
    return float(model.log_marginal_likelihood_value_)


def normal_modes() -> float:
    stiffness, mass = (factor @ factor.T + np.eye(4000) for factor in random.standard_normal((2, 4000, 200)))
    return float(linalg.eigh(stiffness, mass)[0].sum())


def matrix_logarithm() -> float:
    return float(np.abs(linalg.logm(3 * np.eye(1100) + random.standard_normal((1100, 1100)) / 30)).sum())


def lyapunov_equation() -> float:
    system = random.standard_normal((1000, 1000)) / 30 - 3 * np.eye(1000)
    return float(linalg.solve_continuous_lyapunov(system, -np.eye(1000)).trace())


PROGRAMS: list[Callable[[], float]] = [
    discriminant_analysis,
    normal_modes,
    kernel_ridge,
    gaussian_process,
    matrix_logarithm,
    lyapunov_equation,
]

if __name__ == "__main__":
    by_name = {program.__name__: program for program in PROGRAMS}
    print(by_name[sys.argv[1]]() if len(sys.argv) > 1 else "\n".join(by_name))
