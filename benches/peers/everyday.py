"""Censored, probit and categorical regressions on simulated data, beside survreg and statsmodels.

The priors are flat, so that the peers' estimates are the mode.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from statsmodels.discrete.discrete_model import MNLogit, Probit

from common import (
    HERE,
    Answer,
    Array,
    Problem,
    Run,
    Values,
    best_of_repeats,
    command,
    entries,
    modes_and_sds,
)

PREDICTORS = 10
SLOPES = np.linspace(-0.5, 0.5, PREDICTORS)


def weibull(rows: int) -> Problem:
    """About a third of the rows are censored."""
    model = """
        time ~ dweibull(exp(-log_sigma), exp(a + X %*% b)),
        censored(time) <- c,
        c(a, b, log_sigma) ~ dflat()
    """
    rng, x, columns = _predictors(rows)
    event = np.exp(1.0 + SLOPES @ x) * rng.weibull(1.5, rows)
    end = rng.exponential(6.0, rows)
    columns |= {"time": np.minimum(event, end), "c": (end < event).astype(np.float64)}
    return Problem(model, [*_coefficients("a", "b"), "log_sigma"], columns)


def probit(rows: int) -> Problem:
    model = """
        y ~ dbern(p),
        probit(p) <- a + X %*% b,
        c(a, b) ~ dflat()
    """
    rng, x, columns = _predictors(rows)
    columns["y"] = (rng.standard_normal(rows) < 0.3 + SLOPES @ x).astype(np.float64)
    return Problem(model, _coefficients("a", "b"), columns)


def multinomial(rows: int) -> Problem:
    model = """
        y ~ dcategorical(softmax(0, a2 + X %*% b2, a3 + X %*% b3, a4 + X %*% b4)),
        c(a2, b2, a3, b3, a4, b4) ~ dflat()
    """
    rng, x, columns = _predictors(rows)
    scores = [np.zeros(rows)] + [0.2 * k + np.roll(SLOPES, 3 * k) @ x for k in range(3)]
    columns["y"] = 1.0 + np.argmax(np.array(scores) + rng.gumbel(size=(4, rows)), axis=0)
    names = [name for k in (2, 3, 4) for name in _coefficients(f"a{k}", f"b{k}")]
    return Problem(model, names, columns)


def survreg(problem: Problem) -> Run:
    """R times itself, so neither its start nor reading the data is counted."""
    table = np.column_stack([problem.columns["time"], problem.columns["c"], problem.matrix()])

    def run(_seed: int) -> Answer:
        with TemporaryDirectory() as folder:
            file = Path(folder) / "table.f64"
            table.T.astype("<f8").tofile(file)
            rscript = Path(sys.executable).with_name("Rscript")
            output = command(rscript, HERE / "survreg.R", file, str(len(table)))
        seconds, *numbers = map(float, output.split())
        mode, sd = np.reshape(numbers, (2, -1))
        return Answer(seconds, modes_and_sds(problem.parameters, mode, sd))

    return run


def statsmodels_probit(problem: Problem) -> Run:
    return _statsmodels(Probit, problem)


def statsmodels_multinomial(problem: Problem) -> Run:
    return _statsmodels(MNLogit, problem)


def _statsmodels(model: type[Probit] | type[MNLogit], problem: Problem) -> Run:
    """By Newton's method, without the check of the design's rank."""
    design, y = np.insert(problem.matrix(), 0, 1.0, axis=1), problem.columns["y"]

    def fit() -> Values:
        found = model(y, design, check_rank=False, hasconst=True).fit(disp=False, tol=1e-4)
        mode, sd = (np.ravel(values, order="F") for values in (found.params, found.bse))
        return modes_and_sds(problem.parameters, mode, sd)

    return lambda _seed: best_of_repeats(fit)


def _predictors(rows: int) -> tuple[np.random.Generator, Array, Values]:
    rng = np.random.default_rng(7)
    x = rng.standard_normal((PREDICTORS, rows))
    return rng, x, {f"X.{j + 1}": column for j, column in enumerate(x)}


def _coefficients(intercept: str, slopes: str) -> list[str]:
    return [intercept, *entries(slopes, PREDICTORS)]
