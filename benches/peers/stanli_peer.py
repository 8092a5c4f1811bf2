"""stanli, which interprets a Stan program, and so has nothing to compile."""

import time

import stanli

from common import CHAINS, DRAWS, HERE, Answer, Peer, Problem, Run


def nuts(
    model: str, metric: str, warmup: int, accept: float, start: dict[str, object] | None = None
) -> Peer:
    """Runs `stan/<model>.stan` on the problem's data, from any `start`."""

    def prepare(problem: Problem) -> Run:
        program = stanli.Model(stan_file=HERE / "stan" / f"{model}.stan", data=_data(problem))
        inits = program.unconstrain(start) if start else None

        def run(seed: int) -> Answer:
            began = time.process_time()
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
            seconds = time.process_time() - began
            return Answer(seconds, {name: fit.draws(name) for name in problem.parameters})

        return run

    return Peer(f"stanli, {metric} metric", prepare)


def _data(problem: Problem) -> dict[str, object]:
    """The columns, with `X.1`, `X.2`, ... as one matrix, and the first's length as `N`."""
    lengths = (len(column) for column in problem.columns.values() if column.ndim > 0)
    data: dict[str, object] = {"N": next(lengths)}
    for name, column in problem.columns.items():
        if not name.startswith("X."):
            data[name] = (column if (column % 1).any() else column.astype(int)).tolist()
    if "X.1" in problem.columns:
        data["X"] = problem.matrix().tolist()
    return data
