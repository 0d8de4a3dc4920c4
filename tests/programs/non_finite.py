"""Prints what a NumPy user gets from Inf and NaN."""

import numpy as np

np.seterr(all="ignore")
rng = np.random.default_rng(1)
a = rng.standard_normal((200, 200))
for special in np.nan, np.inf:
    definite = a @ a.T + np.eye(200)
    definite[150, 20] = definite[20, 150] = special
    for function, arguments in {
        np.linalg.lstsq: (a, definite, None),
        np.polyfit: (a[0], definite, 3),
        np.linalg.eigh: (definite,),
        np.linalg.cond: (definite,),
        np.linalg.cholesky: (definite,),
    }.items():
        try:
            result = function(*arguments)
            print(function.__name__, np.isfinite(result[0] if isinstance(result, tuple) else result).sum())
        except (np.linalg.LinAlgError, ValueError) as error:
            print(function.__name__, error)
