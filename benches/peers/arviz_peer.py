"""ArviZ 0.23, whose PSIS is about 1.7 times as fast as that of 1.3.

PyMC needs the later one, so this runs in a process of its own.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import CACHE, Answer, Problem, Run, Values, best_of_repeats, command


def psis(problem: Problem) -> Run:
    def run(_seed: int) -> Answer:
        with TemporaryDirectory() as folder:
            given, found = Path(folder, "log_lik.npy"), Path(folder, "answer.npz")
            np.save(given, np.array(list(problem.columns.values())))
            env = os.environ | {"PYTHONPATH": str(CACHE / "env" / "arviz-0.23")}
            seconds = float(command(sys.executable, __file__, given, found, env=env))
            return Answer(seconds, dict(np.load(found)))

    return run


def _score(given: str, found: str) -> None:
    """Calls `psislw` on a bare array, which skips the labels and the extra sums of `loo`."""
    from arviz import psislw

    log_lik = np.load(given)
    log_ratios = -log_lik

    def score() -> Values:
        terms, pareto_k = psislw(log_ratios, reff=1.0)
        terms += log_lik
        return {"elpd": np.log(np.exp(terms, out=terms).sum(axis=1)), "pareto_k": pareto_k}

    answer = best_of_repeats(score)
    np.savez(found, elpd=answer.values["elpd"], pareto_k=answer.values["pareto_k"])
    print(answer.seconds)


if __name__ == "__main__":
    _score(*sys.argv[1:])
