"""This crate's side: the `versus` bench, called as `versus TASK DIR SEED`."""

import json
import resource
import shutil
from pathlib import Path
from textwrap import dedent

import numpy as np

from common import CHAINS, CRATE, DRAWS, Answer, Problem, Run, Task, command, modes_and_sds


def build() -> Path:
    options = ("--release", "--bench", "versus", "--message-format=json-render-diagnostics")
    output = command("cargo", "build", "--manifest-path", CRATE / "Cargo.toml", *options)
    messages = map(json.loads, output.splitlines())
    built = (m for m in messages if m.get("executable") and m["target"]["name"] == "versus")
    return Path(next(built)["executable"])


def write(problem: Problem, folder: Path) -> None:
    """The model, and its file of data or else the columns' names and their values end to end."""
    folder.mkdir(parents=True, exist_ok=True)
    if problem.model:
        (folder / "model.txt").write_text(dedent(problem.model).lstrip())
    if problem.file:
        shutil.copyfile(problem.file, folder / f"data{problem.file.suffix}")
        return
    (folder / "columns.txt").write_text("".join(f"{name}\n" for name in problem.columns))
    np.array(list(problem.columns.values()), dtype="<f8").tofile(folder / "data.f64")


def prepare(program: Path, task: Task, folder: Path, compared: list[str]) -> Run:
    """A sampler's answer has only the `compared` names, and so no constant entry of a matrix."""

    def run(seed: int) -> Answer:
        (folder / "draws.f64").unlink(missing_ok=True)
        before = _children_seconds()
        output = json.loads(command(program, task, folder, str(seed)))
        # On a busy core the program's clock also counts waiting, which its processor time does not.
        seconds = min(output.pop("seconds"), _children_seconds() - before)
        names = output.pop("names", [])
        if task in DRAWS:
            draws = np.fromfile(folder / "draws.f64", dtype="<f8").reshape(len(names), CHAINS, -1)
            return Answer(seconds, {name: draws[names.index(name)] for name in compared})
        values = {key: np.array(value, dtype=np.float64) for key, value in output.items()}
        if task == "map":
            values = modes_and_sds(names, values["mode"], values["sd"])
        if task == "mixed":
            fitted = modes_and_sds(names, values["mode"], values["sd"])
            values = fitted | {"log_marginal": values["log_marginal"].reshape(1)}
        return Answer(seconds, values)

    return run


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
