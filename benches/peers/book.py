"""Seven of the book's models with arrays: on its data if they are at hand, or else simulated."""

import numpy as np

from common import Array, Problem, Values, entries
from reference import prefer


def cafes() -> Problem:
    """m14.1"""
    model = """
        wait ~ normal(a_cafe[cafe] + b_cafe[cafe] * afternoon, sigma),
        c(a_cafe, b_cafe)[cafe] ~ multi_normal(c(a, b), Rho, sigma_cafe),
        a ~ normal(5, 2),
        b ~ normal(-1, 0.5),
        c(sigma, sigma_cafe) ~ exponential(1),
        Rho ~ lkj_corr(2)
    """
    rng, cafe, afternoon = _rng(), np.arange(200) // 10, np.arange(200.0) % 2
    a, b = rng.multivariate_normal([3.5, -1], [[1, -0.35], [-0.35, 0.25]], 20).T
    wait = rng.normal(a[cafe] + b[cafe] * afternoon, 0.5)
    names = ["a", "b", "sigma", "Rho[1,2]", *entries("sigma_cafe", 2), *entries("a_cafe", 20)]
    simulated = {"cafe": cafe + 1.0, "afternoon": afternoon, "wait": wait}
    return Problem(model, names + entries("b_cafe", 20), *prefer("book-cafes.csv", simulated))


def chimpanzees() -> Problem:
    """m14.3"""
    model = """
        L ~ binomial(1, p),
        logit(p) <- g[tid] + alpha[actor, tid] + beta[block_id, tid],
        transpars> matrix[actor, 4]: alpha <- compose_noncentered(sigma_actor, L_actor, z_actor),
        transpars> matrix[block_id, 4]: beta <- compose_noncentered(sigma_block, L_block, z_block),
        matrix[4, actor]: z_actor ~ normal(0, 1),
        matrix[4, block_id]: z_block ~ normal(0, 1),
        g[tid] ~ normal(0, 1),
        vector[4]: c(sigma_actor, sigma_block) ~ dexp(1),
        cholesky_factor_corr[4]: c(L_actor, L_block) ~ lkj_corr_cholesky(2)
    """
    rng, row = _rng(), np.arange(504)
    tid, actor, block = row % 4, row // 72, row // 12 % 6
    odds = rng.normal(0, 1.3, (7, 4))[actor, tid] + rng.normal(0, 0.4, (6, 4))[block, tid]
    pulled = (rng.logistic(size=504) < odds).astype(np.float64)
    columns = {"L": pulled, "tid": tid + 1, "actor": actor + 1, "block_id": block + 1}
    simulated = {name: column.astype(np.float64) for name, column in columns.items()}
    names = [*entries("g", 4), *entries("sigma_actor", 4), *entries("sigma_block", 4)]
    names += [*entries("alpha", 7, 4), *entries("beta", 6, 4), "L_actor[2,1]", "L_block[2,1]"]
    return Problem(model, names, *prefer("book-chimps.csv", simulated))


def gifts() -> Problem:
    """m14.7"""
    model = """
        giftsAB ~ poisson(exp(a + gr[hidA, 1] + gr[hidB, 2] + d[did, 1])),
        giftsBA ~ poisson(exp(a + gr[hidB, 1] + gr[hidA, 2] + d[did, 2])),
        a ~ normal(0, 1),
        vector[2]: gr[25] ~ multi_normal(0, Rho_gr, sigma_gr),
        Rho_gr ~ lkj_corr(4),
        c(sigma_gr, sigma_d) ~ exponential(1),
        transpars> matrix[300, 2]: d <- compose_noncentered(rep_vector(sigma_d, 2), L_d, z),
        matrix[2, 300]: z ~ normal(0, 1),
        cholesky_factor_corr[2]: L_d ~ lkj_corr_cholesky(8)
    """
    rng, (first, second) = _rng(), np.triu_indices(25, 1)
    give, take = rng.normal(0, [[0.8], [0.4]], (2, 25))
    there, back = rng.multivariate_normal([0.5, 0.5], [[1.2, 1], [1, 1.2]], 300).T
    simulated = {
        "did": np.arange(1.0, 301),
        "hidA": first + 1.0,
        "hidB": second + 1.0,
        "giftsAB": 1.0 * rng.poisson(np.exp(give[first] + take[second] + there)),
        "giftsBA": 1.0 * rng.poisson(np.exp(give[second] + take[first] + back)),
    }
    names = [
        "a",
        "sigma_d",
        "Rho_gr[1,2]",
        "L_d[2,1]",
        *entries("sigma_gr", 2),
        *entries("gr", 25, 2),
    ]
    return Problem(model, names, *prefer("book-gifts.json", simulated))


def islands() -> Problem:
    """m14.8"""
    model = """
        T ~ dpois(a * P^b / g * exp(k[society])),
        vector[10]: k ~ multi_normal(0, cov_GPL2(X, etasq, rhosq, 0.01)),
        c(a, b, g) ~ dexp(1),
        etasq ~ dexp(2),
        rhosq ~ dexp(0.5)
    """
    rng, people = _rng(), np.geomspace(1100, 275000, 10).round().astype(np.float64)
    tools = rng.poisson(2.5 * people**0.27 * np.exp(rng.normal(0, 0.25, 10))).astype(np.float64)
    simulated = {"T": tools, "P": people, "society": np.arange(1.0, 11), "Dmat": _distances(10, 5)}
    names = ["a", "b", "g", "etasq", "rhosq", *entries("k", 10)]
    return Problem(model, names, *_with_distances("book-islands.json", simulated))


def primates() -> Problem:
    """m14.11"""
    model = """
        B ~ multi_normal(a + bM * M + bG * G, cov_GPL1(X, etasq, rhosq, 0.01)),
        a ~ normal(0, 1),
        c(bM, bG) ~ normal(0, 0.5),
        etasq ~ half_normal(1, 0.25),
        rhosq ~ half_normal(3, 0.25)
    """
    rng, distances = _rng(), _distances(151, 0.7)
    mass, group = rng.standard_normal((2, 151))
    covariance = 0.04 * np.exp(-3 * distances) + 0.01 * np.eye(151)
    brain = rng.multivariate_normal(0.8 * mass + 0.05 * group, covariance)
    simulated = {"B": brain, "M": mass, "G": group, "Dmat": distances}
    names = ["a", "bM", "bG", "etasq", "rhosq"]
    return Problem(model, names, *_with_distances("book-primates-distance.json", simulated))


def divorce() -> Problem:
    """m15.2, on simulated data."""
    model = """
        D_obs ~ dnorm(D_true, D_sd),
        vector[50]: D_true ~ dnorm(a + bA * A + bM * M_true[i], sigma),
        M_obs ~ dnorm(M_true, M_sd),
        vector[50]: M_true ~ dnorm(0, 1),
        a ~ dnorm(0, 0.2),
        c(bA, bM) ~ dnorm(0, 0.5),
        sigma ~ dexp(1)
    """
    rng = _rng()
    age, marriage = rng.multivariate_normal([0, 0], [[1, -0.7], [-0.7, 1]], 50).T
    rate, error = rng.normal(-0.55 * age + 0.2 * marriage, 0.55), rng.uniform(0.15, 1.3, 50)
    columns = {"A": age, "D_obs": rng.normal(rate, error), "D_sd": error}
    columns |= {"M_obs": rng.normal(marriage, 0.7 * error), "M_sd": 0.7 * error}
    names = ["a", "bA", "bM", "sigma", *entries("D_true", 50), *entries("M_true", 50)]
    return Problem(model, names, columns)


def trolley() -> Problem:
    """m12.6"""
    model = """
        R ~ ordered_logistic(phi, kappa),
        phi <- bE * sum(delta_j[1:E]) + bA * action + bI * intention + bC * contact,
        kappa ~ normal(0, 1.5),
        c(bA, bI, bC, bE) ~ normal(0, 1),
        vector[8]: delta_j <<- append_row(0, delta),
        simplex[7]: delta ~ dirichlet(2)
    """
    rng = _rng()
    action, intention, contact = 1.0 * (rng.random((3, 9930)) < 0.4)
    education = 1.0 * rng.integers(1, 9, 9930)
    latent = rng.logistic(-0.7 * (action + intention) - contact - 0.04 * education)
    response = 1.0 + np.digitize(latent, [-3.1, -2.4, -1.8, -0.8, -0.1, 0.8])
    simulated = {"R": response, "E": education}
    simulated |= {"action": action, "intention": intention, "contact": contact}
    names = ["bA", "bI", "bC", "bE", *entries("kappa", 6), *entries("delta", 7)]
    return Problem(model, names, *prefer("book-trolley.json", simulated))


def _rng() -> np.random.Generator:
    return np.random.default_rng(7)


def _distances(points: int, side: float) -> Array:
    """Between points in a square."""
    places = _rng().uniform(0, side, (points, 2))
    return np.array(np.linalg.norm(places[:, None] - places, axis=2))


def _with_distances(name: str, simulated: Values) -> tuple[Values, str]:
    """As `prefer`, with the matrix `Dmat` as the columns of `X`."""
    columns, source = prefer(name, simulated)
    distances = columns.pop("Dmat")
    return columns | {f"X.{k + 1}": column for k, column in enumerate(distances.T)}, source
