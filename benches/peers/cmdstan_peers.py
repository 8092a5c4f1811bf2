"""CmdStan, with `--O1`, no range checks and code for this processor."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from common import (
    CACHE,
    CHAINS,
    DRAWS,
    HERE,
    Answer,
    Peer,
    Problem,
    Run,
    Values,
    best_of_repeats,
    command,
    modes_and_sds,
)
from pymc_models import height_as_written

BIN = CACHE / "env" / "bin"


def version() -> str:
    return command(BIN / "cmdstan" / "bin" / "stanc", "--version").split()[1].lstrip("v")


def nuts(model: str, metric: str, warmup: int, accept: float) -> Peer:
    """Scored by the time that Stan reports for warm-up and sampling, summed over chains."""
    first, last = warmup // 5, warmup // 3
    settings = (
        f"sample num_samples={DRAWS['nuts']} num_warmup={warmup} num_chains={CHAINS}"
        f" adapt delta={accept} init_buffer={first} window={warmup - first - last}"
        f" term_buffer={last} algorithm=hmc metric={metric}_e init=0.1"
    )

    def prepare(problem: Problem) -> Run:
        program, data, output = _compile(model), _data(model, problem), _scratch(f"{model}.csv")

        def run(seed: int) -> Answer:
            command(program, *settings.split(), "random", f"seed={seed}", *data, *_to(output))
            files = [output.with_stem(f"{model}_{chain + 1}") for chain in range(CHAINS)]
            totals = [re.findall(r"# +(\S+) seconds \(Total", f.read_text())[0] for f in files]
            chains = [_read(file) for file in files]
            draws = {name: np.array([c[name] for c in chains]) for name in problem.parameters}
            return Answer(sum(map(float, totals)), draws)

        return run

    return Peer(f"CmdStan, {metric} metric", prepare)


def height_map(problem: Problem) -> Run:
    """`optimize` and then `laplace`, timed as processes because neither reports a time."""
    program, data = _compile("height"), _data("height", problem)
    mode, hessian = _scratch("mode.csv"), _scratch("hessian.json")
    optimize = ["optimize", "jacobian=0", "init=0", *data, *_to(mode)]
    laplace = ["laplace", f"mode={mode}", "jacobian=0", "draws=1", *data]
    laplace += [*_to(_scratch("laplace.csv")), f"diagnostic_file={hessian}"]

    def fit() -> Values:
        command(program, *optimize)
        command(program, *laplace)
        return {}

    def run(_seed: int) -> Answer:
        seconds = best_of_repeats(fit).seconds
        found = np.concatenate([_read(mode)[name] for name in ("level", "beta", "sigma")])
        curvature = -np.array(json.loads(hessian.read_text())["Hessian"])
        point, vcov = height_as_written(problem, found, curvature)
        return Answer(seconds, modes_and_sds(problem.parameters, point, np.sqrt(np.diag(vcov))))

    return run


def _compile(model: str) -> Path:
    source, copy = HERE / "stan" / f"{model}.stan", _scratch(f"{model}.stan")
    program = copy.with_suffix("")
    if not (program.exists() and copy.exists() and copy.read_text() == source.read_text()):
        print(f"  compiling {source.name}", file=sys.stderr)
        program.unlink(missing_ok=True)
        shutil.copyfile(source, copy)
        flags = (
            f"CXX={next(BIN.glob('*-conda-linux-gnu-g++')).name}",
            "CXXFLAGS_OPTIM=-march=native -fno-math-errno",
            "STANCFLAGS=--O1",
            "STAN_NO_RANGE_CHECKS=true",
        )
        env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
        command(BIN / "make", "-C", BIN / "cmdstan", *flags, program, env=env)
    return program


def _data(model: str, problem: Problem) -> list[str]:
    """Writes the data file, with whole numbers as integers, and gives the arguments for it."""
    data: dict[str, object] = {}
    for name, column in problem.columns.items():
        data["N"] = column.size
        if not name.startswith("X."):
            data[name] = (column if (column % 1).any() else column.astype(int)).tolist()
    if (matrix := problem.matrix()).size:
        data |= {"K": matrix.shape[1], "X": matrix.tolist()}
    file = _scratch(f"{model}.json")
    file.write_text(json.dumps(data))
    return ["data", f"file={file}"]


def _to(file: Path) -> list[str]:
    return ["output", f"file={file}", "refresh=0"]


def _read(file: Path) -> Values:
    header, *rows = (line for line in file.read_text().splitlines() if not line.startswith("#"))
    names = re.sub(r"\.(\d+)", r"[\1]", header).split(",")
    return dict(zip(names, np.loadtxt(rows, delimiter=",", ndmin=2).T, strict=True))


def _scratch(name: str) -> Path:
    (CACHE / "stan").mkdir(exist_ok=True)
    return CACHE / "stan" / name
