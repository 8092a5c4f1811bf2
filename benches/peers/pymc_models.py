"""The models in PyMC, parameterised as in `stan/`. Each is called inside a model context."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray

from common import Array, Problem


def height(problem: Problem) -> None:
    y, weight = problem.columns["height"], problem.columns["weight"]
    x = weight - weight.mean()
    level = y.mean() + pm.Flat("level")
    beta = pm.Normal("beta", 0.0, 10.0)
    sigma = pm.Uniform("sigma", 0.0, 50.0)
    alpha = pm.Deterministic("alpha", level - beta * weight.mean())
    pm.Potential("alpha_prior", pm.logp(pm.Normal.dist(0.0, 10.0), alpha))
    squares = pt.sum((y - level - beta * x) ** 2)
    # Quicker than an observed Normal, which repeats the work on sigma in each row.
    pm.Potential("height", -y.size * pt.log(sigma) - 0.5 * squares / sigma**2)


def height_as_written(problem: Problem, mode: Array, curvature: Array) -> tuple[Array, Array]:
    """The mode and covariance of alpha, beta and sigma.

    `mode` is of level, beta and sigma; `curvature` is in level, beta and logit(sigma / 50).
    """
    level, beta, sigma = mode
    centre = problem.columns["weight"].mean()
    jacobian = np.array([[1, -centre, 0], [0, 1, 0], [0, 0, sigma * (1 - sigma / 50)]])
    vcov = jacobian @ np.linalg.solve(curvature, jacobian.T)
    return np.array([level - beta * centre, beta, sigma]), vcov


def constant_cv(problem: Problem) -> None:
    ratio = problem.columns["y"] / problem.columns["x"]
    beta = pm.Normal("beta", 0.0, 1.0)
    cv = pm.HalfCauchy("cv", 1.0)
    squares = pt.sum((ratio - beta) ** 2)
    pm.Potential("y", -ratio.size * pt.log(cv) - 0.5 * squares / cv**2)


def contraception(problem: Problem) -> None:
    log_odds, cell = _cells(problem)
    sign = 1.0 - 2.0 * problem.columns["use"]
    pm.Potential("use", -pt.sum(pt.softplus(sign * log_odds[cell])))


def contraception_counts(problem: Problem) -> None:
    """The same posterior from a binomial count for each cell."""
    log_odds, cell = _cells(problem)
    cells = 2 * int(problem.columns["district"].max())
    trials, uses = (np.bincount(cell, w, cells) for w in (None, problem.columns["use"]))
    pm.Potential("use", pt.sum(uses * log_odds - trials * pt.softplus(log_odds)))


def _cells(problem: Problem) -> tuple[pt.TensorVariable, NDArray[np.int64]]:
    """The log odds of the rural and then the urban cells, and each row's cell."""
    district, urban = (problem.columns[name].astype(np.int64) for name in ("district", "urban"))
    count = int(district.max())
    effects = []
    for name in "ab":
        centre, scale = pm.Normal(f"{name}_bar"), pm.Exponential(f"sigma_{name}", 1.0)
        effects.append(pm.Deterministic(name, centre + scale * pm.Normal(f"z_{name}", shape=count)))
    a, b = effects
    return pt.concatenate([a, a + b]), district - 1 + count * urban


def logistic(problem: Problem) -> None:
    x, sign = problem.matrix(), 1.0 - 2.0 * problem.columns["y"]
    a, b = pm.Normal("a"), pm.Normal("b", shape=x.shape[1])
    pm.Potential("y", -pt.sum(pt.softplus(sign * (a + pt.dot(x, b)))))


def student(problem: Problem) -> None:
    x, y = problem.columns["x"], problem.columns["y"]
    a, b, g, h = (pm.Normal(name) for name in "abgh")
    z = (y - a - b * x) * pt.exp(-g - h * x)
    pm.Potential("y", -2.5 * pt.sum(pt.log1p(0.25 * z**2)) - y.size * g - h * x.sum())
