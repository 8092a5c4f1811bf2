"""The rows of the table: the work, the peers with their best settings, and the targets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import arviz_peer
import book
import book_pymc
import cases
import cmdstan_peers as stan
import everyday
import mixed
import numpy_peers
import problems
import pymc_models as models
import pymc_peers as pymc
import series
import stanli_peer as stanli
from common import Peer, Problem, Task


@dataclass(frozen=True)
class Row:
    """`must` and `aim` are ratios to the fastest ranked peer. All are checked against the first."""

    work: str
    task: Task
    problem: Callable[[], Problem]
    must: int
    aim: int
    peers: list[Peer]
    posteriordb: bool = False


def _reduced(peer: Peer) -> Peer:
    """Shown but not ranked: its author, not the peer, has shrunk the data."""
    return Peer(f"{peer.name}, rows merged by hand", peer.prepare, ranked=False)


def _series(
    work: str, problem: Callable[[], Problem], start: dict[str, object] | None = None
) -> Row:
    """Its Stan program has the name of its problem."""
    peers = [stanli.nuts(problem.__name__, metric, 300, 0.8, start) for metric in ("diag", "dense")]
    return Row(f"NUTS, {work}", "nuts", problem, must=2, aim=10, peers=peers, posteriordb=True)


def _book(
    work: str, problem: Callable[[], Problem], metric: str = "diag", stanli_accept: float = 0.8
) -> Row:
    """Its Stan program and its PyMC model have the name of its problem."""
    name = problem.__name__
    peers = [
        stanli.nuts(name, metric, warmup=300, accept=stanli_accept),
        pymc.nuts(getattr(book_pymc, name), "diag", warmup=300, accept=0.8),
    ]
    return Row(f"NUTS, {work}", "nuts", problem, must=3, aim=10, peers=peers)


def _case(case: cases.Case) -> Row:
    posteriordb = case in cases.POSTERIORDB
    return Row(f"NUTS, {case.work}", "nuts", case.problem, 2, 10, case.peers(), posteriordb)


ROWS = {
    # nutpie shares this crate's sampler, which takes most of the time on two or three parameters.
    "nuts-height": Row(
        "NUTS, height on weight",
        "nuts",
        problems.height,
        must=1,
        aim=2,
        peers=[
            stan.nuts("height", "diag", warmup=200, accept=0.7),
            stan.nuts("height", "dense", warmup=200, accept=0.7),
            pymc.nuts(models.height, "diag", warmup=100, accept=0.7),
            pymc.nuts(models.height, "low_rank", warmup=100, accept=0.7),
        ],
    ),
    "nuts-cv": Row(
        "NUTS, constant cv",
        "nuts",
        problems.constant_cv,
        must=1,
        aim=2,
        peers=[
            stan.nuts("cv", "diag", warmup=200, accept=0.7),
            stan.nuts("cv", "dense", warmup=200, accept=0.7),
            pymc.nuts(models.constant_cv, "diag", warmup=100, accept=0.7),
            pymc.nuts(models.constant_cv, "low_rank", warmup=100, accept=0.7),
        ],
    ),
    "nuts-contraception": Row(
        "NUTS, contraception (124 parameters)",
        "nuts",
        problems.contraception,
        must=2,
        aim=50,
        peers=[
            stan.nuts("contraception", "diag", warmup=150, accept=0.7),
            pymc.nuts(models.contraception, "diag", warmup=100, accept=0.8),
            pymc.nuts(models.contraception, "low_rank", warmup=300, accept=0.8),
            _reduced(pymc.nuts(models.contraception_counts, "diag", warmup=100, accept=0.8)),
        ],
    ),
    "nuts-logistic": Row(
        "NUTS, logistic, 10,000 x 10",
        "nuts",
        partial(problems.logistic, 10_000, 10, "dnorm(0, 1)"),
        must=2,
        aim=10,
        peers=[
            stan.nuts("logistic", "diag", warmup=150, accept=0.8),
            stan.nuts("logistic", "dense", warmup=150, accept=0.8),
            pymc.nuts(models.logistic, "diag", warmup=100, accept=0.55),
            pymc.nuts(models.logistic, "low_rank", warmup=100, accept=0.55),
        ],
    ),
    "nuts-student": Row(
        "NUTS, Student-t with a modelled sigma, 10,000 rows",
        "nuts",
        problems.student,
        must=2,
        aim=10,
        peers=[
            stan.nuts("student", "diag", warmup=150, accept=0.65),
            stan.nuts("student", "dense", warmup=150, accept=0.65),
            pymc.nuts(models.student, "diag", warmup=100, accept=0.7),
            pymc.nuts(models.student, "low_rank", warmup=100, accept=0.7),
        ],
    ),
    "nuts-ar": _series("autoregression of order 5", series.autoregression),
    "nuts-arma": _series("ARMA(1, 1)", series.arma),
    "nuts-garch": _series("GARCH(1, 1)", series.garch),
    "nuts-markov": _series("two hidden states", series.hidden_states),
    "nuts-ode": _series("Lotka-Volterra", series.predator_prey, series.PREDATOR_PREY_START),
    "nuts-trolley": _book("ordered predictor (m12.6)", book.trolley),
    "nuts-cafes": _book("varying slopes (m14.1)", book.cafes),
    "nuts-chimpanzees": _book("crossed varying slopes (m14.3)", book.chimpanzees),
    "nuts-gifts": _book("social relations (m14.7)", book.gifts),
    "nuts-islands": _book(
        "latent Gaussian process (m14.8)", book.islands, "dense", stanli_accept=0.9
    ),
    "nuts-primates": _book("Gaussian process, 151 points (m14.11)", book.primates, "dense"),
    "nuts-divorce": _book("measurement error (m15.2)", book.divorce),
    "metropolis-cv": Row(
        "Metropolis, constant cv",
        "metropolis",
        problems.constant_cv,
        must=2,
        aim=1_000,
        peers=[
            pymc.metropolis(
                models.constant_cv, "Metropolis", warmup=500, scaling=0.04, blocked=True
            ),
            pymc.metropolis(models.constant_cv, "DEMetropolisZ", warmup=500, scaling=0.01),
        ],
    ),
    "map-height": Row(
        "`map` with covariance, height on weight",
        "map",
        problems.height,
        must=2,
        aim=100,
        peers=[
            Peer("CmdStan optimize and laplace, as processes", stan.height_map),
            Peer("PyMC precompiled, with SciPy L-BFGS-B", pymc.height_map),
        ],
    ),
    "map-logistic": Row(
        "`map`, logistic, 100,000 x 20",
        "map",
        partial(problems.logistic, 100_000, 20, "dflat()"),
        must=2,
        aim=8,
        peers=[
            Peer("scikit-learn newton-cholesky plus a Hessian", numpy_peers.sklearn_logistic),
            Peer("NumPy Newton steps", numpy_peers.newton_logistic),
        ],
    ),
    "map-linear": Row(
        "`map`, linear, 1,000,000 x 10",
        "map",
        problems.linear,
        must=2,
        aim=3,
        peers=[Peer("NumPy normal equations", numpy_peers.normal_equations)],
    ),
    "map-weibull": Row(
        "`map`, censored Weibull, 100,000 x 10",
        "map",
        partial(everyday.weibull, 100_000),
        must=3,
        aim=10,
        peers=[Peer("R survreg", everyday.survreg)],
    ),
    "map-weibull-large": Row(
        "`map`, censored Weibull, 1,000,000 x 10",
        "map",
        partial(everyday.weibull, 1_000_000),
        must=3,
        aim=10,
        peers=[Peer("R survreg", everyday.survreg)],
    ),
    "map-probit": Row(
        "`map`, probit, 100,000 x 10",
        "map",
        partial(everyday.probit, 100_000),
        must=3,
        aim=10,
        peers=[Peer("statsmodels Probit", everyday.statsmodels_probit)],
    ),
    "map-probit-large": Row(
        "`map`, probit, 1,000,000 x 10",
        "map",
        partial(everyday.probit, 1_000_000),
        must=3,
        aim=10,
        peers=[Peer("statsmodels Probit", everyday.statsmodels_probit)],
    ),
    "map-multinomial": Row(
        "`map`, 4 categories, 100,000 x 10",
        "map",
        partial(everyday.multinomial, 100_000),
        must=3,
        aim=10,
        peers=[Peer("statsmodels MNLogit", everyday.statsmodels_multinomial)],
    ),
    "map-multinomial-large": Row(
        "`map`, 4 categories, 1,000,000 x 10",
        "map",
        partial(everyday.multinomial, 1_000_000),
        must=3,
        aim=10,
        peers=[Peer("statsmodels MNLogit", everyday.statsmodels_multinomial)],
    ),
    "predict": Row(
        "10,000 draws, `link` and `sim` at 100 points, HPDI and PI",
        "predict",
        problems.height,
        must=2,
        aim=5,
        peers=[Peer("NumPy", numpy_peers.predict)],
    ),
    "psis": Row(
        "PSIS, 4,000 draws x 10,000 rows",
        "psis",
        problems.log_likelihoods,
        must=2,
        aim=20,
        peers=[Peer("ArviZ 0.23 psislw", arviz_peer.psis)],
    ),
}
ROWS |= {
    f"mixed-{case.name}": Row(f"`map`, {work}", "mixed", case.problem, 2, 10, case.peers())
    for work, case in mixed.CASES.items()
}
ROWS |= {case.name: _case(case) for case in cases.POSTERIORDB + cases.OTHERS}
