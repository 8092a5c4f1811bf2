"""The models of `book.py` in PyMC, parameterised as in `stan/`."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray

from common import Problem


def cafes(problem: Problem) -> None:
    a, b = pm.Normal("a", 5.0, 2.0), pm.Normal("b", -1.0, 0.5)
    tau, r = pm.Exponential("sigma_cafe", 1.0, shape=2), _correlation("r", 2.0)
    pm.Deterministic("Rho", pt.stack([[1.0, r], [r, 1.0]]))
    first = pm.Normal("a_cafe", a, tau[0], shape=20)
    mean = b + r * tau[1] / tau[0] * (first - a)
    second = pm.Normal("b_cafe", mean, tau[1] * pt.sqrt(1 - r**2), shape=20)
    cafe = _codes(problem, "cafe")
    mu = first[cafe] + second[cafe] * problem.columns["afternoon"]
    pm.Normal("wait", mu, pm.Exponential("sigma", 1.0), observed=problem.columns["wait"])


def chimpanzees(problem: Problem) -> None:
    tid = _codes(problem, "tid")
    odds = pm.Normal("g", 0.0, 1.0, shape=4)[tid]
    for name, group, column, count in (
        ("alpha", "actor", "actor", 7),
        ("beta", "block", "block_id", 6),
    ):
        factor, _, sds = pm.LKJCholeskyCov(
            f"packed_{group}", n=4, eta=2.0, sd_dist=pm.Exponential.dist(1.0, shape=4)
        )
        pm.Deterministic(f"sigma_{group}", sds)
        pm.Deterministic(f"L_{group}", factor / sds[:, None])
        z = pm.Normal(f"z_{group}", 0.0, 1.0, shape=(4, count))
        odds += pm.Deterministic(name, (factor @ z).T)[_codes(problem, column), tid]
    pm.Bernoulli("L", logit_p=odds, observed=problem.columns["L"])


def gifts(problem: Problem) -> None:
    a, sigma = pm.Normal("a", 0.0, 1.0), pm.Exponential("sigma_d", 1.0)
    tau, r = pm.Exponential("sigma_gr", 1.0, shape=2), _correlation("r_gr", 4.0)
    mutual = _correlation("r_d", 8.0)
    give = pm.Normal("give", 0.0, tau[0], shape=25)
    take = pm.Normal("take", r * tau[1] / tau[0] * give, tau[1] * pt.sqrt(1 - r**2), shape=25)
    pm.Deterministic("gr", pt.stack([give, take], axis=1))
    pm.Deterministic("Rho_gr", pt.stack([[1.0, r], [r, 1.0]]))
    factor = pm.Deterministic("L_d", pt.stack([[1.0, 0.0], [mutual, pt.sqrt(1 - mutual**2)]]))
    dyad = sigma * factor @ pm.Normal("z", 0.0, 1.0, shape=(2, 300))
    first, second = _codes(problem, "hidA"), _codes(problem, "hidB")
    for k, (name, giver, taker) in enumerate(
        [("giftsAB", first, second), ("giftsBA", second, first)]
    ):
        rate = pt.exp(a + give[giver] + take[taker] + dyad[k])
        pm.Poisson(name, rate, observed=problem.columns[name])


def islands(problem: Problem) -> None:
    a, b, g = (pm.Exponential(name, 1.0) for name in "abg")
    etasq, rhosq = pm.Exponential("etasq", 2.0), pm.Exponential("rhosq", 0.5)
    covariance = etasq * pt.exp(-rhosq * problem.matrix() ** 2) + 0.01 * np.eye(10)
    k = pm.Deterministic("k", pt.linalg.cholesky(covariance) @ pm.Normal("z", 0.0, 1.0, shape=10))
    rate = a / g * pt.exp(b * np.log(problem.columns["P"]) + k)
    pm.Poisson("T", rate, observed=problem.columns["T"])


def primates(problem: Problem) -> None:
    columns = problem.columns
    etasq = pm.TruncatedNormal("etasq", 1.0, 0.25, lower=0.0)
    rhosq = pm.TruncatedNormal("rhosq", 3.0, 0.25, lower=0.0)
    slopes = pm.Normal("bM", 0.0, 0.5) * columns["M"] + pm.Normal("bG", 0.0, 0.5) * columns["G"]
    covariance = etasq * pt.exp(-rhosq * problem.matrix()) + 0.01 * np.eye(151)
    pm.MvNormal("B", pm.Normal("a", 0.0, 1.0) + slopes, cov=covariance, observed=columns["B"])


def divorce(problem: Problem) -> None:
    columns = problem.columns
    marriage = pm.Normal("M_true", 0.0, 1.0, shape=50)
    mu = pm.Normal("a", 0.0, 0.2) + pm.Normal("bA", 0.0, 0.5) * columns["A"]
    mu += pm.Normal("bM", 0.0, 0.5) * marriage
    noise = pm.Exponential("sigma", 1.0) * pm.Normal("z", 0.0, 1.0, shape=50)
    rate = pm.Deterministic("D_true", mu + noise)
    pm.Normal("M_obs", marriage, columns["M_sd"], observed=columns["M_obs"])
    pm.Normal("D_obs", rate, columns["D_sd"], observed=columns["D_obs"])


def trolley(problem: Problem) -> None:
    steps = pt.concatenate([[0.0], pm.Dirichlet("delta", np.full(7, 2.0))])
    phi = pm.Normal("bE", 0.0, 1.0) * pt.cumsum(steps)[_codes(problem, "E")]
    for name, column in ("bA", "action"), ("bI", "intention"), ("bC", "contact"):
        phi += pm.Normal(name, 0.0, 1.0) * problem.columns[column]
    ordered = pm.distributions.transforms.ordered
    kappa = pm.Normal("kappa", 0.0, 1.5, shape=6, transform=ordered, initval=np.arange(6.0) - 3)
    pm.OrderedLogistic("R", phi, kappa, observed=_codes(problem, "R"), compute_p=False)


def _correlation(name: str, eta: float) -> Any:  # noqa: ANN401
    """That of a 2 x 2 LKJ matrix."""
    return 2 * pm.Beta(name, eta, eta) - 1


def _codes(problem: Problem, column: str) -> NDArray[np.intp]:
    return problem.columns[column].astype(np.intp) - 1
