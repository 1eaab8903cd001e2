"""Records the values that the tests compare against: python record.py > scipy.json"""

import json
from typing import Any

import numpy as np
from scipy import linalg, stats

ALTERNATIVES = {"two_sided": "two-sided", "greater": "greater", "less": "less"}
rng = np.random.default_rng(0)


def sample(size: int, shift: float = 0.0, digits: int = 3) -> Any:
    return rng.normal(shift, 1.0, size).round(digits)


def t_result(test: Any) -> list[float]:
    return [test.statistic, test.df, test.pvalue]


def t_tests(size: int, shift: float) -> dict[str, Any]:
    x, y = sample(size, shift), 2 * sample(size)
    above = stats.ttest_1samp(x - y, -1.5, alternative="greater").pvalue
    below = stats.ttest_1samp(x - y, 1.5, alternative="less").pvalue
    return {
        "x": x,
        "y": y,
        "interval": list(stats.ttest_rel(x, y).confidence_interval()),
        "equivalence": max(above, below),
        "paired": {k: t_result(stats.ttest_rel(x, y, alternative=a)) for k, a in ALTERNATIVES.items()},
        "welch": {k: t_result(stats.ttest_ind(x, y, equal_var=False, alternative=a)) for k, a in ALTERNATIVES.items()},
    }


def rank_test(sizes: tuple[int, int], shift: float, digits: int, method: Any) -> dict[str, Any]:
    x, y = sample(sizes[0], shift, digits), sample(sizes[1], 0.0, digits)

    def p_values(how: Any) -> dict[str, float]:
        return {k: stats.mannwhitneyu(x, y, alternative=a, method=how).pvalue for k, a in ALTERNATIVES.items()}

    return {
        "x": x,
        "y": y,
        "u": stats.mannwhitneyu(x, y).statistic,
        "p": p_values(method),
        "normal": p_values("asymptotic"),
    }


def correlation(name: str, digits: int) -> dict[str, Any]:
    x = sample(6, digits=digits)
    y = sample(6, digits=digits) - x

    def coefficient(shuffled: Any) -> Any:
        return getattr(stats, name + "r")(x, shuffled).statistic

    tests = {
        k: stats.permutation_test((y,), coefficient, permutation_type="pairings", alternative=a).pvalue
        for k, a in ALTERNATIVES.items()
    }
    return {"kind": name, "x": x, "y": y, "r": coefficient(y), "p": tests}


def regression() -> dict[str, Any]:
    first = sample(20, 5.0)
    columns = np.array([first, first + sample(20) / 2, 100 * sample(20)])
    y = 3 + first - 0.01 * columns[2] + sample(20)
    design = np.column_stack([np.ones(20), *columns])
    fitted, squares, _, _ = linalg.lstsq(design, y)
    errors = np.sqrt(np.diag(linalg.inv(design.T @ design)) * squares / 16)
    line = stats.linregress(first, y)
    return {
        "columns": columns,
        "y": y,
        "fitted": fitted,
        "reach": stats.t.ppf(0.975, 16) * errors,
        "inflation": np.diag(linalg.inv(np.corrcoef(columns))),
        "r_squared": 1 - squares / (20 * y.var()),
        "line": [line.slope, line.intercept, line.rvalue**2],
    }


def matrices() -> dict[str, Any]:
    matrix, rhs = sample(25).reshape(5, 5), sample(5)
    eigenvalues = linalg.eigvals(matrix)
    return {
        "matrix": matrix.ravel(),
        "rhs": rhs,
        "solution": linalg.solve(matrix, rhs),
        "singular": linalg.svdvals(matrix[:3]),
        "real": np.sort(eigenvalues.real),
        "modulus": np.sort(abs(eigenvalues)),
        "symmetric": linalg.eigvalsh(matrix + matrix.T),
    }


recorded = {
    "critical": [[df, stats.t.ppf(0.975, df)] for df in [1, 2, 5, 23, 300, 40_000, 3_000_000]],
    "wilson": [
        [k, n, *stats.binomtest(k, n).proportion_ci(method="wilson")]
        for k, n in [(0, 10), (3, 10), (20, 20), (481, 1000)]
    ],
    "t": [t_tests(2, 0.0), t_tests(5, 1.0), t_tests(40, 6.0)],
    "rank": [
        rank_test((3, 8), 1.0, 3, "exact"),
        rank_test((25, 25), 0.5, 6, "exact"),
        rank_test((7, 5), 1.0, 0, stats.PermutationMethod()),
        rank_test((60, 45), -0.4, 0, "asymptotic"),
        rank_test((80, 80), 5.0, 1, "asymptotic"),
    ],
    "correlation": [correlation("pearson", 3), correlation("spearman", 3), correlation("spearman", 0)],
    "regression": regression(),
    "linalg": matrices(),
}
print(json.dumps(recorded, default=lambda value: value.tolist()))
