"""Turns a side's runs into a figure, and checks that two sides agree."""

from dataclasses import dataclass
from math import hypot
from statistics import NormalDist, median

import numpy as np
from arviz_stats.base import array_stats

from common import BAND_PROB, CHAINS, DRAWS, Answer, Array, Run, Task, Values

SEEDS = (1, 2, 3)
# Monte Carlo errors allowed: one false alarm in 1.7 million comparisons.
Z = 5.0
MAX_RHAT = 1.02

Estimates = dict[str, tuple[float, float]]
"""A value and the error allowed in it, by name."""


@dataclass(frozen=True)
class Figure:
    """One side's result on one row. `ess_rate` and `rhat` are for samplers."""

    name: str
    ranked: bool
    seconds: float
    estimates: Estimates
    ess_rate: float | None = None
    rhat: float | None = None

    @property
    def speed(self) -> float:
        return 1.0 / self.seconds if self.ess_rate is None else self.ess_rate


def measure(name: str, ranked: bool, task: Task, run: Run) -> Figure:
    """Samplers score their median over the seeds; other runs do their own repeats."""
    if task in DRAWS:
        return _sampled(name, ranked, [run(seed) for seed in SEEDS], DRAWS[task])
    answer = run(SEEDS[0])
    readers = {"map": _modes, "mixed": _coefficients, "predict": _bands, "psis": _pointwise}
    estimates = readers[task](answer.values)
    return Figure(name, ranked, answer.seconds, estimates)


def faults(figure: Figure, reference: Figure) -> list[str]:
    """Why `figure` is not to be trusted, if it is not. A NaN fails every comparison."""
    found = []
    if figure.rhat is not None and not figure.rhat <= MAX_RHAT:
        found.append(f"{figure.name} has R-hat {figure.rhat:.3f}, above {MAX_RHAT}")
    if unshared := sorted(figure.estimates.keys() ^ reference.estimates.keys()):
        return [*found, f"only one of {figure.name} and {reference.name} gives {unshared[0]}"]
    apart = []
    for name, (value, error) in figure.estimates.items():
        expected, expected_error = reference.estimates[name]
        allowed = hypot(error, expected_error)
        if not abs(value - expected) <= allowed:
            apart.append(f"{name} is {value:.9g} against {expected:.9g} (allowed {allowed:.2g})")
    if apart:
        count = f"{len(apart)} of {len(figure.estimates)} values"
        found.append(f"{figure.name} and {reference.name} differ in {count}: {apart[0]}")
    return found


def _sampled(name: str, ranked: bool, answers: list[Answer], draws: int) -> Figure:
    names = list(answers[0].values)
    runs = [np.array([answer.values[n] for n in names]) for answer in answers]
    if any(run.shape[1:] != (CHAINS, draws) for run in runs):
        raise SystemExit(f"{name} must give {CHAINS} x {draws} draws, not {runs[0].shape[1:]}")
    seconds = [answer.seconds for answer in answers]
    rates = [array_stats.ess(run).min() / s for run, s in zip(runs, seconds, strict=True)]
    pooled = np.concatenate(runs, axis=1)
    estimates: Estimates = {}
    for what, value in (("mean", pooled.mean(axis=(1, 2))), ("sd", pooled.std(axis=(1, 2)))):
        error = Z * array_stats.mcse(pooled, method=what)
        estimates |= {f"{what} of {n}": (value[i], error[i]) for i, n in enumerate(names)}
    rhat = array_stats.rhat(pooled).max()
    return Figure(name, ranked, median(seconds), estimates, median(rates), rhat)


def _modes(values: Values) -> Estimates:
    return {
        f"{what} of {name}": (value, 1e-3 * sd)
        for name, (mode, sd) in values.items()
        for what, value in (("mode", mode), ("sd", sd))
    }


def _coefficients(values: Values) -> Estimates:
    """The packages differ in their stopping rules, and in whether an sd allows for the scales.

    They give the scales in different forms, and the likelihood checks those.
    """
    scales = ("sigma", "tau", "phi", "Rho", "log_marginal")
    return {"log marginal likelihood": (values["log_marginal"][0], 0.1)} | {
        f"{what} of {name}": (pair[k], 0.04 * pair[1])
        for name, pair in values.items()
        if not name.startswith(scales)
        for k, what in enumerate(("mode", "sd"))
    }


def _bands(values: Values) -> Estimates:
    """Errors are those of 10,000 Normal draws, in sds. An HPDI's width is surer than its place."""
    sds_in_band = 2.0 * NormalDist().inv_cdf(0.5 + BAND_PROB / 2.0)
    width = values["hpdi_upper"] - values["hpdi_lower"]
    mu_sd = width / sds_in_band
    height_sd = (values["pi_upper"] - values["pi_lower"]) / sds_in_band
    return (
        _each("mean", values["mean"], Z * 0.01 * mu_sd)
        | _each("hpdi_width", width, Z * 0.033 * mu_sd)
        | _each("hpdi_lower", values["hpdi_lower"], Z * 0.055 * mu_sd)
        | _each("pi_lower", values["pi_lower"], Z * 0.024 * height_sd)
        | _each("pi_upper", values["pi_upper"], Z * 0.024 * height_sd)
    )


def _pointwise(values: Values) -> Estimates:
    error = np.full(values["elpd"].size, 1e-6)
    return _each("elpd", values["elpd"], error) | _each("pareto_k", values["pareto_k"], error)


def _each(name: str, values: Array, errors: Array) -> Estimates:
    return {f"{name}[{i + 1}]": (values[i], errors[i]) for i in range(values.size)}
