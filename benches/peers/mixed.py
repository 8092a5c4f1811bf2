"""Mixed models by maximum likelihood, beside glmm, glmmTMB and lme4."""

import csv
import json
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import glmm
import numpy as np
from numpy.typing import ArrayLike

import reference
from common import (
    HERE,
    Answer,
    Array,
    Peer,
    Problem,
    Run,
    Values,
    best_of_repeats,
    command,
    entries,
    modes_and_sds,
)


@dataclass(frozen=True)
class Case:
    """One model in both notations. `levels` has the number of levels of each factor."""

    name: str
    rows: int
    model: str
    formula: str
    family: str
    coefficients: list[str]
    levels: dict[str, int]
    numbers: list[str] = field(default_factory=list)

    def problem(self) -> Problem:
        file = reference.find("data", f"{self.name}.csv")
        if file is None:
            return Problem(self.model, self.coefficients, self._simulated())
        with file.open(newline="") as lines:
            names, *records = csv.reader(lines)
        columns: Values = {}
        for name, cells in zip(names, zip(*records, strict=True), strict=True):
            if name in self.levels:
                columns[name] = _numbers(np.unique(cells, return_inverse=True)[1] + 1)
            else:
                columns[name if name in self.numbers else "y"] = np.array(cells, dtype=np.float64)
        return Problem(self.model, self.coefficients, columns, file.name)

    def _simulated(self) -> Values:
        """The same sizes, with the factors crossed at random."""
        rng = np.random.default_rng(7)
        columns: Values = {name: _numbers(rng.integers(10, 20, self.rows)) for name in self.numbers}
        eta = np.zeros(self.rows)
        for name, count in self.levels.items():
            codes = rng.permutation(self.rows) % count
            columns[name] = _numbers(codes + 1)
            eta += rng.normal(0.0, 0.6, count)[codes]
        if self.family == "gaussian":
            y = rng.normal(eta, 1.0)
        elif self.family == "binomial":
            size = columns.get("size", np.ones(self.rows)).astype(int)
            y = _numbers(rng.binomial(size, 1.0 / (1.0 + np.exp(-eta))))
        else:
            spread = 1.0 if self.family == "poisson" else rng.exponential(size=self.rows)
            y = _numbers(rng.poisson(3.0 * np.exp(eta) * spread))
        return columns | {"y": y}

    def peers(self) -> list[Peer]:
        """lme4's negative binomial fit is not the same estimate as the others', by 0.1 sd."""
        packages = ["glmmTMB"] if self.family == "negativebinomial" else ["glmmTMB", "lme4"]
        in_r = [Peer(package, partial(self._in_r, package)) for package in packages]
        return [*in_r, Peer("glmm", self._glmm)]

    def _columns(self, problem: Problem) -> Values:
        columns = dict(problem.columns)
        if "size" in columns:
            columns["failures"] = columns["size"] - columns["y"]
        if "height" in columns:
            columns["height"] = columns["height"] - columns["height"].mean()
        return columns

    def _glmm(self, problem: Problem) -> Run:
        data = {
            name: [f"{code:07.0f}" for code in values] if name in self.levels else values
            for name, values in self._columns(problem).items()
        }
        options = {"reml": False, "satterthwaite": False} if self.family == "gaussian" else {}

        def fit() -> Values:
            found = glmm.fit(data, self.formula, self.family, anova_test="Wald", **options)
            values = modes_and_sds(self.coefficients, np.array(found.beta), np.array(found.se))
            return values | {"log_marginal": np.array([found.loglik])}

        return lambda _seed: best_of_repeats(fit)

    def _in_r(self, package: str, problem: Problem) -> Run:
        def run(_seed: int) -> Answer:
            columns = self._columns(problem)
            with TemporaryDirectory() as scratch:
                file = Path(scratch) / "data.csv"
                table = np.column_stack(list(columns.values()))
                np.savetxt(file, table, delimiter=",", header=",".join(columns), comments="")
                words = (package, str(file), self.formula, self.family, *self.levels)
                rscript = Path(sys.executable).with_name("Rscript")
                found = json.loads(command(rscript, HERE / "mixed.R", *words))
            values = modes_and_sds(self.coefficients, found["mode"], found["sd"])
            values["log_marginal"] = np.array(found["log_marginal"])
            return Answer(found["seconds"][0], values)

        return run


def _numbers(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


CASES = {
    "sleepstudy, correlated slopes": Case(
        "sleepstudy",
        180,
        """
        y ~ dnorm(a + u[subject] + (b + v[subject]) * days, sigma)
        c(u, v)[subject] ~ multi_normal(0, Rho, tau)
        Rho ~ lkj_corr(1), c(a, b, tau, sigma) ~ dflat()
        """,
        "y ~ days + (days | subject)",
        "gaussian",
        ["a", "b"],
        {"subject": 18},
        ["days"],
    ),
    "cbpp, binomial": Case(
        "cbpp",
        56,
        """
        y ~ dbinom(size, p), logit(p) <- a[period] + u[herd]
        u[herd] ~ dnorm(0, sigma_herd), a[period] ~ dflat(), sigma_herd ~ dflat()
        """,
        "cbind(y, failures) ~ 0 + period + (1 | herd)",
        "binomial",
        entries("a", 4),
        {"period": 4, "herd": 15},
        ["size"],
    ),
    "Salamanders, negative binomial": Case(
        "salamanders",
        644,
        """
        y ~ dgampois(lambda, phi), log(lambda) <- a[spp] + b * mined + u[site]
        u[site] ~ dnorm(0, sigma_site), a[spp] ~ dflat(), c(b, sigma_site, phi) ~ dflat()
        """,
        "y ~ 0 + spp + mined + (1 | site)",
        "negativebinomial",
        [*entries("a", 7), "b"],
        {"spp": 7, "site": 23},
        ["mined"],
    ),
    "grouseticks, three nested levels": Case(
        "grouseticks",
        403,
        """
        y ~ dpois(lambda)
        log(lambda) <- a[year] + b * center(height) + u[location] + v[brood] + e[chick]
        u[location] ~ dnorm(0, sigma_u), v[brood] ~ dnorm(0, sigma_v), e[chick] ~ dnorm(0, sigma_e)
        a[year] ~ dflat(), c(b, sigma_u, sigma_v, sigma_e) ~ dflat()
        """,
        "y ~ 0 + year + height + (1 | location) + (1 | brood) + (1 | chick)",
        "poisson",
        [*entries("a", 3), "b"],
        {"year": 3, "location": 63, "brood": 118, "chick": 403},
        ["height"],
    ),
    "VerbAgg, crossed": Case(
        "verbagg",
        7_584,
        """
        y ~ dbern(p), logit(p) <- a[btype] + bA * anger + bM * male + bS * self + u[id] + v[item]
        u[id] ~ dnorm(0, sigma_id), v[item] ~ dnorm(0, sigma_item)
        a[btype] ~ dflat(), c(bA, bM, bS, sigma_id, sigma_item) ~ dflat()
        """,
        "y ~ 0 + btype + anger + male + self + (1 | id) + (1 | item)",
        "binomial",
        [*entries("a", 3), "bA", "bM", "bS"],
        {"btype": 3, "id": 316, "item": 24},
        ["anger", "male", "self"],
    ),
    "InstEval, 73,421 rows, crossed": Case(
        "insteval",
        73_421,
        """
        y ~ dnorm(a + b * service + u[student] + v[lecturer] + w[dept], sigma)
        u[student] ~ dnorm(0, sigma_u), v[lecturer] ~ dnorm(0, sigma_v), w[dept] ~ dnorm(0, sigma_w)
        c(a, b, sigma_u, sigma_v, sigma_w, sigma) ~ dflat()
        """,
        "y ~ service + (1 | student) + (1 | lecturer) + (1 | dept)",
        "gaussian",
        ["a", "b"],
        {"student": 2_972, "lecturer": 1_128, "dept": 14},
        ["service"],
    ),
}
