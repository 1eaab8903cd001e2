"""Records CR2 from its definition, with whole matrices: python clustered.py > clustered.json"""

import json
from typing import Any

import numpy as np
from scipy import stats

rng = np.random.default_rng(0)
cluster = rng.permutation(np.repeat([0, 2, 3, 5, 9], [3, 4, 6, 9, 18]))
x = (rng.normal(size=(2, 40)) + 0.3 * cluster).round(3)
y = (x[0] * rng.normal(0.4, 0.3, 10)[cluster] + x[1] + rng.normal(size=40)).round(3)
dummies = (cluster[:, None] == np.unique(cluster)).astype(float)


def cr2(design: Any, column: int) -> list[float]:
    """The estimate, the ends of its interval, and its degrees of freedom."""
    solver = np.linalg.pinv(design)
    annihilator = np.eye(len(y)) - design @ solver
    forms = []
    for rows in dummies.T.astype(bool):
        values, vectors = np.linalg.eigh(annihilator[np.ix_(rows, rows)])
        roots = np.array([value**-0.5 if value > 1e-9 else 0.0 for value in values])
        forms.append(annihilator[:, rows] @ (vectors * roots) @ vectors.T @ solver[column, rows])
    eigenvalues = np.linalg.eigvalsh(np.array(forms) @ np.array(forms).T)
    df = eigenvalues.sum() ** 2 / (eigenvalues**2).sum()
    estimate, reach = solver[column] @ y, stats.t.ppf(0.975, df) * np.linalg.norm(np.array(forms) @ y)
    return [estimate, estimate - reach, estimate + reach, df]


designs = {"origin": x.T, "pooled": np.c_[x.T, np.ones(40)], "within": np.c_[x.T, dummies]}
fits = {name: [cr2(design, column) for column in (0, 1)] for name, design in designs.items()}
left_out = [np.linalg.lstsq(x.T[cluster != one], y[cluster != one])[0].tolist() for one in np.unique(cluster)]
print(json.dumps({"cluster": cluster.tolist(), "x": x.tolist(), "y": y.tolist(), "left_out": left_out, **fits}))
