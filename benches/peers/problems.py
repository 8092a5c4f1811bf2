"""The models and their data, simulated from fixed seeds unless a reference table is at hand."""

from collections.abc import Callable

import numpy as np

from common import Array, Problem, Values, entries
from reference import prefer


def height() -> Problem:
    model = """
        height ~ dnorm(mu, sigma),
        mu <- alpha + beta * weight,
        alpha ~ dnorm(0, 10),
        beta ~ dnorm(0, 10),
        sigma ~ dunif(0, 50)
    """
    rng = np.random.default_rng(1)
    weight = rng.normal(45.0, 6.5, 352)
    simulated = {"height": rng.normal(114.0 + 0.9 * weight, 5.1), "weight": weight}
    return Problem(model, ["alpha", "beta", "sigma"], *prefer("howell-adults.csv", simulated))


def constant_cv() -> Problem:
    model = """
        y ~ dnorm(mu, spread),
        mu <- beta * x,
        spread <- cv * abs(x),
        beta ~ dnorm(0, 1),
        cv ~ dhalfcauchy(1)
    """
    rng = np.random.default_rng(2)
    x = rng.normal(3.0, 1.0, 1_000)
    simulated = {"x": x, "y": rng.normal(0.9 * x, 0.3 * np.abs(x))}
    return Problem(model, ["beta", "cv"], *prefer("constant-cv.csv", simulated))


def contraception() -> Problem:
    model = """
        use ~ dbern(p),
        logit(p) <- a[district] + b[district] * urban,
        a[district] ~ dnorm(a_bar, sigma_a),
        b[district] ~ dnorm(b_bar, sigma_b),
        c(a_bar, b_bar) ~ dnorm(0, 1),
        c(sigma_a, sigma_b) ~ dexp(1)
    """
    rng = np.random.default_rng(3)
    district = np.sort(rng.integers(60, size=1_934))
    urban = _coin(rng, np.full(district.size, -0.9))
    a, b = rng.normal(-0.7, 0.5, 60), rng.normal(0.6, 0.7, 60)
    use = _coin(rng, a[district] + b[district] * urban)
    simulated = {"use": use, "district": district.astype(np.float64), "urban": urban}
    columns, source = prefer("contraception.csv", simulated)
    # Numbered from 1 with no gaps, so that a label is also the peers' index.
    labels, index = np.unique(columns["district"], return_inverse=True)
    columns["district"] = index.astype(np.float64) + 1.0
    effects = entries("a", labels.size) + entries("b", labels.size)
    return Problem(model, [*effects, "a_bar", "b_bar", "sigma_a", "sigma_b"], columns, source)


def logistic(rows: int, predictors: int, intercept_prior: str) -> Problem:
    model = f"""
        y ~ dbern(p),
        logit(p) <- a + X %*% b,
        a ~ {intercept_prior},
        b ~ dnorm(0, 1)
    """
    return Problem(model, ["a", *entries("b", predictors)], _regression(rows, predictors, _coin))


def linear() -> Problem:
    """The priors are flat so that least squares gives the mode."""
    model = """
        y ~ dnorm(mu, sigma),
        mu <- a + X %*% b,
        a ~ dflat(),
        b ~ dflat(),
        sigma ~ dunif(0, 50)
    """
    columns = _regression(1_000_000, 10, lambda rng, mu: rng.normal(mu, 1.5))
    return Problem(model, ["a", *entries("b", 10), "sigma"], columns)


def student() -> Problem:
    model = """
        y ~ dstudent(4, mu, sigma),
        mu <- a + b * x,
        log(sigma) <- g + h * x,
        c(a, b, g, h) ~ dnorm(0, 1)
    """
    rng = np.random.default_rng(5)
    x = rng.standard_normal(10_000)
    y = 0.5 + 0.8 * x + np.exp(-0.3 + 0.4 * x) * rng.standard_t(4, x.size)
    return Problem(model, ["a", "b", "g", "h"], {"x": x, "y": y})


def log_likelihoods() -> Problem:
    """4,000 draws for each of 10,000 rows of a Normal model, a few of them outliers."""
    rng = np.random.default_rng(6)
    a, b, log_sigma = rng.normal(0.0, 0.05, (3, 4_000))
    x, y = rng.standard_normal((10_000, 1)), rng.standard_t(8, (10_000, 1))
    z = (y - a - b * x) * np.exp(-log_sigma)
    log_lik = -0.5 * (z * z + np.log(2.0 * np.pi)) - log_sigma
    return Problem("", [], dict(zip(entries("row", x.size), log_lik, strict=True)))


def _regression(
    rows: int, predictors: int, outcome: Callable[[np.random.Generator, Array], Array]
) -> Values:
    rng = np.random.default_rng(4)
    x = rng.standard_normal((predictors, rows))
    y = outcome(rng, 0.3 + np.linspace(-0.5, 0.5, predictors) @ x)
    return {"y": y} | {f"X.{j + 1}": column for j, column in enumerate(x)}


def _coin(rng: np.random.Generator, log_odds: Array) -> Array:
    return (rng.logistic(size=log_odds.size) < log_odds).astype(np.float64)
