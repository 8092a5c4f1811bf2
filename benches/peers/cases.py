"""Reference cases as they are written, each beside `stan/cases/<its name>.stan` under stanli.

A program states its case's model as a Stan user would, with vector statements and GLM primitives,
and with groups non-centred where that is quicker. It gives the quantities that the case checks.
"""

import json
from dataclasses import dataclass

import reference
import stanli_peer as stanli
from common import Absent, Peer, Problem


@dataclass(frozen=True)
class Case:
    """`metrics` leaves out one that is far slower, and `warmup` is what the other needs."""

    name: str
    work: str
    metrics: tuple[str, ...] = ("diag", "dense")
    warmup: int = 300
    start: dict[str, object] | None = None

    def problem(self) -> Problem:
        file = reference.find("cases", f"{self.name}.json")
        if file is None:
            raise Absent(f"its case is not in {reference.FOLDER}")
        case = json.loads(file.read_text())
        data = file.parent.parent / "data" / case["data"]
        model = file.with_suffix(".model").read_text()
        return Problem(model, list(case["parameters"]), reference.read(data), data.name, data)

    def peers(self) -> list[Peer]:
        program = f"cases/{self.name}"
        return [stanli.nuts(program, own, self.warmup, 0.8, self.start) for own in self.metrics]


DIAG, DENSE = ("diag",), ("dense",)

# From afar, Stan's chains stick where one state is never used.
DRIVE_START: dict[str, object] = {
    "theta1": [0.9, 0.1],
    "theta2": [0.1, 0.9],
    "phi": [2.0, 6.0],
    "lambda": [0.03, 0.08],
}

# From its default starts, Stan's chains do not all converge.
QUAKES_START: dict[str, object] = {"a": 4.7, "b": -0.07, "sigma": 0.45}

POSTERIORDB = [
    Case("nuts-correlated", "five correlated predictors (sblrc)"),
    Case("nuts-diamonds", "diamonds, 5,000 x 24", DENSE),
    Case("nuts-earnings", "earnings on height", DENSE, warmup=600),
    Case("nuts-kidiq", "kidiq with an interaction", DENSE),
    Case("nuts-kilpisjarvi", "Kilpisjarvi's summers", DENSE, warmup=600),
    Case("nuts-schools", "eight schools"),
    Case("array-gp", "Gaussian process, 11 points"),
    Case("array-mixture", "two Normals, 1,000 rows"),
    Case("series-markov-drive", "hidden states of a basketball drive", DIAG, start=DRIVE_START),
    Case("series-ode-dose", "absorption of a dose", DIAG),
]

OTHERS = [
    Case("book-m11.13", "career choice (m11.13)", DENSE, warmup=600),
    Case("book-m11.15", "censored waits of cats (m11.15)", DIAG),
    Case("book-m12.1", "beta-binomial admissions (m12.1)"),
    Case("book-m12.3_alt", "zero-inflated monks (m12.3_alt)"),
    Case("nuts-frogs", "tadpoles in tanks (m13.2)", DIAG),
    Case("book-m13.4nc", "crossed intercepts (m13.4nc)"),
    Case("book-m14.6", "an instrument (m14.6)", DENSE),
    Case("book-m14.9", "a scaled covariance, 151 points (m14.9)", DENSE),
    Case("book-m15.1", "error in the outcome (m15.1)", DIAG),
    Case("book-m15.5", "imputation (m15.5)"),
    Case("book-m15.7", "joint imputation (m15.7)", DIAG),
    Case("book-m15.8", "a missing category (m15.8)"),
    Case("book-m16.2", "strategies of children (m16.2)"),
    Case("everyday-hinge-howell-nuts", "a hinge", DENSE),
    Case("everyday-mixture-faithful-nuts", "Old Faithful's mixture", DIAG),
    Case("everyday-multinomial-boxes", "three categories", DENSE),
    Case("everyday-probit-pima-nuts", "probit", DENSE),
    Case("everyday-tobit-tobin-nuts", "tobit"),
    Case("everyday-truncated-normal-quakes", "truncated Normal", DENSE, start=QUAKES_START),
    Case("everyday-truncated-poisson-horses", "truncated Poisson", DIAG),
    Case("everyday-weibull-both-sides-turbine", "Weibull censored on both sides", DENSE),
    Case("everyday-weibull-lung-nuts", "censored Weibull", DENSE),
    Case("everyday-weights-housing", "weighted ordered logit", DENSE),
    Case("everyday-zinegbin-fish-nuts", "zero-inflated negative binomial", DENSE),
]
