"""The peers that run PyMC's models: nutpie, PyMC's Metropolis samplers, and SciPy's optimiser."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor
from pymc.pytensorf import join_nonshared_inputs
from scipy.optimize import minimize

import pymc_models
from common import (
    CHAINS,
    DRAWS,
    Answer,
    Array,
    Peer,
    Problem,
    Run,
    Values,
    best_of_repeats,
    modes_and_sds,
)

Declare = Callable[[Problem], None]

logging.getLogger("pymc").setLevel(logging.ERROR)


def nuts(declare: Declare, adaptation: str, warmup: int, accept: float) -> Peer:
    """Scored by the time that nutpie reports for warm-up and sampling, summed over chains.

    That leaves out setting up and storing the draws: most of the call, on a small model.
    """

    def prepare(problem: Problem) -> Run:
        with pm.Model() as model:
            declare(problem)
        compiled = nutpie.compile_pymc_model(model)

        def sample(seed: int, draws: int) -> tuple[Values, float, int]:
            reports: list[list[Any]] = []
            trace = nutpie.sample(
                compiled,
                draws=draws,
                tune=warmup,
                chains=CHAINS,
                cores=1,
                seed=seed,
                adaptation=adaptation,
                target_accept=accept,
                progress_bar=False,
                progress_callback=reports.append,
            )
            chains = reports[-1]
            if any(chain.finished_draws < chain.total_draws for chain in chains):
                raise SystemExit("nutpie did not report its time for the whole run")
            seconds = sum(chain.runtime_ms for chain in chains) / 1e3
            steps = sum(chain.total_num_steps for chain in chains)
            return _draws(trace.posterior, problem), seconds, steps

        def run(seed: int) -> Answer:
            values, seconds, steps = sample(seed, DRAWS["nuts"])
            if seconds < 0.05:
                # Each chain's time is cut to whole milliseconds, which can halve it, so take
                # the cost of a leapfrog step from a longer run.
                _, long_seconds, long_steps = sample(seed, 20 * DRAWS["nuts"])
                seconds = max(seconds, long_seconds * steps / long_steps)
            return Answer(seconds, values)

        return run

    return Peer(f"nutpie, {adaptation.replace('_', '-')}", prepare)


def metropolis(declare: Declare, method: str, warmup: int, **settings: object) -> Peer:
    """Scored by the time that PyMC reports for tuning and sampling."""

    def prepare(problem: Problem) -> Run:
        with pm.Model() as model:
            declare(problem)
            step = getattr(pm, method)(**settings)

        def run(seed: int, draws: int = DRAWS["metropolis"]) -> Answer:
            trace = pm.sample(
                draws,
                tune=warmup,
                chains=CHAINS,
                cores=1,
                step=step,
                model=model,
                random_seed=seed,
                progressbar=False,
                compute_convergence_checks=False,
            )
            return Answer(trace.posterior.attrs["sampling_time"], _draws(trace.posterior, problem))

        # Numba compiles on the first call.
        run(0, draws=100)
        return run

    return Peer(f"PyMC {method}", prepare)


def height_fitter(problem: Problem) -> Callable[[], tuple[Array, Array]]:
    """What `find_MAP` and `find_hessian` do, but compiled beforehand. Gives mode and covariance."""
    with pm.Model() as model:
        pymc_models.height(problem)
    [cost], point = join_nonshared_inputs(
        model.initial_point(), [-model.logp(jacobian=False)], model.value_vars
    )
    gradient = pytensor.grad(cost, point)
    slope = pytensor.function([point], [cost, gradient], trust_input=True)
    hessian = pytensor.gradient.jacobian(gradient, point, vectorize=True)
    curvature = pytensor.function([point], hessian, trust_input=True)
    mean_height = problem.columns["height"].mean()

    def fit() -> tuple[Array, Array]:
        found = minimize(slope, np.zeros(3), jac=True, method="L-BFGS-B", tol=1e-10).x
        mode = np.array([mean_height + found[0], found[1], 50.0 / (1.0 + np.exp(-found[2]))])
        return pymc_models.height_as_written(problem, mode, curvature(found))

    return fit


def height_map(problem: Problem) -> Run:
    fitter = height_fitter(problem)

    def fit() -> Values:
        mode, vcov = fitter()
        return modes_and_sds(problem.parameters, mode, np.sqrt(np.diag(vcov)))

    fit()
    return lambda _seed: best_of_repeats(fit)


def _draws(posterior: Any, problem: Problem) -> Values:  # noqa: ANN401
    values: Values = {}
    for name, variable in posterior.data_vars.items():
        draws = variable.to_numpy()
        if draws.ndim == 2:
            values[name] = draws
        else:
            for at in np.ndindex(draws.shape[2:]):
                values[f"{name}[{','.join(str(k + 1) for k in at)}]"] = draws[(..., *at)]
    return {name: values[name] for name in problem.parameters}
