"""stanli, which interprets a Stan program, and so has nothing to compile."""

import time

import stanli

from common import CHAINS, DRAWS, HERE, Answer, Peer, Problem, Run


def nuts(
    model: str, metric: str, warmup: int, accept: float, start: dict[str, object] | None = None
) -> Peer:
    """Runs `stan/<model>.stan` on the problem's columns and their length `N`, from any `start`."""

    def prepare(problem: Problem) -> Run:
        data: dict[str, object] = {}
        for name, column in problem.columns.items():
            data["N"] = column.size
            if not name.startswith("X."):
                data[name] = (column if (column % 1).any() else column.astype(int)).tolist()
        if "X.1" in problem.columns:
            data["X"] = problem.matrix().tolist()
        program = stanli.Model(stan_file=HERE / "stan" / f"{model}.stan", data=data)
        inits = program.unconstrain(start) if start else None

        def run(seed: int) -> Answer:
            began = time.perf_counter()
            fit = program.sample(
                chains=CHAINS,
                parallel_chains=1,
                warmup=warmup,
                samples=DRAWS["nuts"],
                metric=f"{metric}_e",
                delta=accept,
                inits=inits,
                init_radius=0.1,
                seed=seed,
                refresh=0,
            )
            seconds = time.perf_counter() - began
            return Answer(seconds, {name: fit.draws(name) for name in problem.parameters})

        return run

    return Peer(f"stanli, {metric} metric", prepare)
