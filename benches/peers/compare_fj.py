"""Time the Friedkin-Johnsen limit on a million agents beside SciPy's sparse solvers, and print the ratios.

Both solve the same problem to a relative residual of 1e-10 in the symmetrised system, which is checked here. Doxa's
time is criterion's median for the whole library call. SciPy's is its best method's fastest solve, without building
the matrix. Direct factorisation is left out: a small world's factors fill in, and do not fit in memory.
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

Vector: TypeAlias = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent.parent
TOLERANCE = 1e-10


def saved(name: str) -> Vector:
    return np.fromfile(ROOT / f"target/tmp/fj-{name}")


def timed(solve: Callable[[], Vector]) -> tuple[float, Vector]:
    start = time.perf_counter()
    solution = solve()
    return time.perf_counter() - start, solution


def compare(gamma: float, adjacency: sparse.csr_array, starts: Vector) -> None:
    roots = np.sqrt(adjacency.sum(axis=1))
    scaling = sparse.diags_array(1 / roots)
    matrix = sparse.csr_array(sparse.eye_array(len(starts)) - gamma * scaling @ adjacency @ scaling)
    matrix.sort_indices()
    guess = roots * starts
    rhs = (1 - gamma) * guess

    def residual(solution: Vector) -> float:
        return float(np.linalg.norm(rhs - matrix @ solution) / np.linalg.norm(rhs))

    # MINRES stops on a looser measure than the others. A method counts only if it reaches the tolerance.
    methods: dict[str, Callable[[], Vector]] = {
        "cg": lambda: linalg.cg(matrix, rhs, rtol=TOLERANCE)[0],
        "cg from the starts": lambda: linalg.cg(matrix, rhs, guess, rtol=TOLERANCE)[0],
        "bicgstab from the starts": lambda: linalg.bicgstab(matrix, rhs, guess, rtol=TOLERANCE)[0],
        "minres from the starts": lambda: linalg.minres(matrix, rhs, guess, rtol=TOLERANCE * (1 - gamma) / 20)[0],
    }
    times = {}
    for name, method in methods.items():
        seconds, solution = timed(method)
        print(f"  {name}: {seconds:.3f} s, residual {residual(solution):.1e}")
        if residual(solution) <= TOLERANCE:
            times[name] = seconds
    best = min(times, key=times.__getitem__)
    again, solution = timed(methods[best])
    theirs = min(again, times[best])

    estimates = json.loads((ROOT / f"target/criterion/fj limit/{gamma}/new/estimates.json").read_text())
    ours, limit = estimates["median"]["point_estimate"] / 1e9, saved(f"limit-{gamma}")
    gap = np.abs(limit - solution / roots).max()
    print(
        f"gamma {gamma}: Doxa {ours:.3f} s (residual {residual(roots * limit):.1e}), SciPy {theirs:.3f} s ({best}), "
        f"{theirs / ours:.1f}x; opinions differ by at most {gap:.1e}"
    )
    if residual(roots * limit) > TOLERANCE or gap > 1e-5:
        sys.exit("the results disagree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="cargo bench --bench dynamics --", help="the command that runs the bench")
    subprocess.run([*shlex.split(parser.parse_args().bench), "fj limit"], cwd=ROOT, check=True)
    starts, ends = saved("starts"), saved("edges").astype(np.int32).reshape(-1, 2)
    half = sparse.csr_array((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(len(starts), len(starts)))
    for gamma in (0.43, 0.99):
        compare(gamma, half + half.T, starts)


if __name__ == "__main__":
    main()
