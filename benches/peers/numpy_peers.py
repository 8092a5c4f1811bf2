"""NumPy and scikit-learn, each handed its data in the layout that suits it best."""

import numpy as np
import sklearn
from sklearn.linear_model import LogisticRegression

from common import BAND_PROB, Answer, Array, Problem, Run, Values, best_of_repeats, modes_and_sds
from pymc_peers import height_fitter


def sklearn_logistic(problem: Problem) -> Run:
    """`alpha = 1` is a standard Normal prior on the slopes and a flat one on the intercept."""
    x, y = np.ascontiguousarray(problem.matrix()), problem.columns["y"]
    design = _with_intercept(problem)

    def fit() -> Values:
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            found = LogisticRegression(alpha=1.0, solver="newton-cholesky", tol=1e-4).fit(x, y)
        mode = np.concatenate([found.intercept_, found.coef_[0]])
        vcov = np.linalg.inv(_logistic_curvature(design, _probability(design, mode)))
        return modes_and_sds(problem.parameters, mode, np.sqrt(np.diag(vcov)))

    return lambda _seed: best_of_repeats(fit)


def newton_logistic(problem: Problem) -> Run:
    design, y = _with_intercept(problem), problem.columns["y"]

    def fit() -> Values:
        mode = np.zeros(design.shape[1])
        for _ in range(50):
            p = _probability(design, mode)
            vcov = np.linalg.inv(_logistic_curvature(design, p))
            step = vcov @ ((y - p) @ design - np.r_[0.0, mode[1:]])
            mode, sd = mode + step, np.sqrt(np.diag(vcov))
            # Convergence is quadratic, so the next step would be far below a thousandth of an sd.
            if np.all(np.abs(step) < 0.1 * sd):
                break
        return modes_and_sds(problem.parameters, mode, sd)

    return lambda _seed: best_of_repeats(fit)


def normal_equations(problem: Problem) -> Run:
    """One symmetric product of [1, X, y] gives everything."""
    table = np.asfortranarray(np.column_stack([_with_intercept(problem), problem.columns["y"]]))
    rows = len(table)

    def fit() -> Values:
        gram = table.T @ table
        inverse = np.linalg.inv(gram[:-1, :-1])
        slopes = inverse @ gram[:-1, -1]
        sigma = np.sqrt((gram[-1, -1] - slopes @ gram[:-1, -1]) / rows)
        sd = sigma * np.sqrt(np.r_[np.diag(inverse), 0.5 / rows])
        return modes_and_sds(problem.parameters, np.r_[slopes, sigma], sd)

    return lambda _seed: best_of_repeats(fit)


def predict(problem: Problem) -> Run:
    mode, vcov = height_fitter(problem)()
    weight = problem.columns["weight"]
    design = np.column_stack([np.ones(100), np.linspace(weight.min(), weight.max(), 100)])
    draws, points = 10_000, np.arange(len(design))

    def bands(seed: int) -> Values:
        rng = np.random.Generator(np.random.SFC64(seed))
        post = mode[:, None] + np.linalg.cholesky(vcov) @ rng.standard_normal((3, draws))
        mu = design @ post[:2]
        height = rng.standard_normal(mu.shape)
        height *= post[2]
        height += mu
        mean = mu.mean(axis=1)

        low, high = _tails(mu, draws - round(draws * BAND_PROB))
        shortest = np.argmin(high - low, axis=1)
        hpdi = {"hpdi_lower": low[points, shortest], "hpdi_upper": high[points, shortest]}

        whole, part = divmod((draws - 1) * (1.0 - BAND_PROB) / 2.0, 1.0)
        low, high = _tails(height, int(whole) + 2)
        lower = (1.0 - part) * low[:, -2] + part * low[:, -1]
        upper = (1.0 - part) * high[:, 1] + part * high[:, 0]
        return {"mean": mean, **hpdi, "pi_lower": lower, "pi_upper": upper}

    def run(seed: int) -> Answer:
        return best_of_repeats(lambda: bands(seed))

    return run


def _with_intercept(problem: Problem) -> Array:
    return np.asfortranarray(np.insert(problem.matrix(), 0, 1.0, axis=1))


def _probability(design: Array, coefficients: Array) -> Array:
    p: Array = 1.0 / (1.0 + np.exp(design @ -coefficients))
    return p


def _logistic_curvature(design: Array, p: Array) -> Array:
    scaled = design * np.sqrt(p * (1.0 - p))[:, None]
    curvature: Array = scaled.T @ scaled + np.diag(np.r_[0.0, np.ones(design.shape[1] - 1)])
    return curvature


def _tails(rows: Array, count: int) -> tuple[Array, Array]:
    """The `count` least and greatest values of each row, in order. Reorders `rows`."""
    rows.partition(count, axis=1)
    rows[:, count:].partition(-count, axis=1)
    return np.sort(rows[:, :count], axis=1), np.sort(rows[:, -count:], axis=1)
