"""Five of posteriordb's models over time: on its data if they are at hand, or else simulated."""

import numpy as np
from scipy.integrate import odeint
from scipy.signal import lfilter

from common import Array, Problem, entries
from reference import prefer


def autoregression() -> Problem:
    lags = " + ".join(f"beta[{k}] * lag(y, {k})" for k in range(1, 6))
    model = f"""
        y ~ dnorm(alpha + {lags}, sigma),
        c(alpha, beta) ~ dnorm(0, 10),
        sigma ~ dcauchy(0, 2.5)
    """
    y = lfilter([0.15], [1.0, -0.7, -0.4, -0.1, 0.0, 0.3], _shocks(200))
    names = ["alpha", *entries("beta", 5), "sigma"]
    return Problem(model, names, *prefer("pdb-arK.json", {"y": y}))


def arma() -> Problem:
    model = """
        y ~ dnorm(m, sigma),
        m <- mu + phi * lag(y, 1, mu) + theta * lag(y - m, 1, 0),
        mu ~ dnorm(0, 10),
        c(phi, theta) ~ dnorm(0, 2),
        sigma ~ dcauchy(0, 2.5)
    """
    y = lfilter([0.15, 0.03], [1.0, -0.9], _shocks(200))
    return Problem(model, ["mu", "phi", "theta", "sigma"], *prefer("pdb-arma.json", {"y": y}))


def garch() -> Problem:
    """The priors are flat where `alpha1 + beta1 < 1`."""
    model = """
        y ~ dnorm(mu, sqrt(v)),
        v <- lag(alpha0 + alpha1 * (y - mu)^2 + beta1 * v, 1, 0.25),
        mu ~ dflat(),
        alpha0 ~ custom(0, 0, Inf),
        alpha1 ~ dbeta(1, 2),
        beta1 ~ dunif(0, 1 - alpha1)
    """
    y, variance = _shocks(200), 0.25
    for t in range(y.size):
        y[t] *= np.sqrt(variance)
        variance = 1.5 + 0.5 * y[t] ** 2 + 0.3 * variance
    names = ["mu", "alpha0", "alpha1", "beta1"]
    return Problem(model, names, *prefer("pdb-garch.json", {"y": y + 5.0}))


def hidden_states() -> Problem:
    model = """
        y ~ dnorm(mu[z], 1),
        z ~ markov(c(0.5, 0.5), theta1, theta2),
        simplex[2]: theta1 ~ dirichlet(c(1, 1)),
        simplex[2]: theta2 ~ dirichlet(c(1, 1)),
        ordered[2]: mu ~ dnorm(c(3, 10), 1)
    """
    states = np.cumsum(np.random.default_rng(8).random(100) < 0.15) % 2
    y = 3.0 + 6.0 * states + _shocks(100)
    names = [f"{name}[{k}]" for name in ("theta1", "theta2", "mu") for k in (1, 2)]
    return Problem(model, names, *prefer("pdb-hmm_example.json", {"y": y}))


def predator_prey() -> Problem:
    model = """
        hare ~ dlnorm(log(H), sigma[1]),
        lynx ~ dlnorm(log(L), sigma[2]),
        H <- ode(H * (birth - eaten * L), t, start[1]),
        L <- ode(L * (fed * H - death), t, start[2]),
        c(birth, death) ~ half_normal(1, 0.5),
        c(eaten, fed) ~ half_normal(0.05, 0.05),
        start ~ dlnorm(log(10), 1),
        sigma ~ dlnorm(-1, 1)
    """
    t = np.arange(21.0)
    truth = odeint(lambda z, _: z * [0.55 - 0.028 * z[1], 0.024 * z[0] - 0.8], [34.0, 6.0], t)
    hare, lynx = (truth * np.exp(0.25 * _shocks(42).reshape(21, 2))).T
    names = ["birth", "death", "eaten", "fed", "start[1]", "start[2]", "sigma[1]", "sigma[2]"]
    return Problem(model, names, *prefer("pdb-pelts.csv", {"t": t, "hare": hare, "lynx": lynx}))


# From afar, Stan's chains stick in minor modes of this posterior.
PREDATOR_PREY_START: dict[str, object] = {
    "birth": 0.55,
    "death": 0.8,
    "eaten": 0.028,
    "fed": 0.024,
    "start": [34.0, 6.0],
    "sigma": [0.25, 0.25],
}


def _shocks(count: int) -> Array:
    return np.random.default_rng(7).standard_normal(count)
