"""What every side is given, what it hands back, and how it is timed."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
CRATE = HERE.parents[1]
CACHE = Path(os.environ["RETHINKING_PEERS"])

Array = NDArray[np.float64]
Values = dict[str, Array]
Task = Literal["nuts", "metropolis", "map", "mixed", "predict", "psis"]

CHAINS = 4
DRAWS = {"nuts": 1_000, "metropolis": 10_000}
BAND_PROB = 0.93


class Absent(Exception):
    """A problem's files are not at hand, so its row is skipped."""


@dataclass(frozen=True)
class Problem:
    """A model in the book's notation, with its parameters' names and its data.

    If there is a `file`, this crate reads that. Otherwise the columns have one length.
    """

    model: str
    parameters: list[str]
    columns: Values
    source: str = "simulated"
    file: Path | None = None

    def matrix(self) -> Array:
        """The columns `X.1`, `X.2`, ... side by side, in column-major order."""
        return np.array([v for name, v in self.columns.items() if name.startswith("X.")]).T


@dataclass(frozen=True)
class Answer:
    """One timed run.

    `values` holds chain x draw arrays by parameter for a sampler, a mode and an sd by
    parameter for `map` and mixed models, and for the rest vectors by the crate's names.
    """

    seconds: float
    values: Values


Run = Callable[[int], Answer]
"""Takes a seed."""


@dataclass(frozen=True)
class Peer:
    """`prepare` does what is not counted: compiling, and laying out the data."""

    name: str
    prepare: Callable[[Problem], Run]
    ranked: bool = True


def best_of_repeats(work: Callable[[], Values]) -> Answer:
    """The quickest call in about a second, and of at least three."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1.0:
        start = time.perf_counter()
        values = work()
        times.append(time.perf_counter() - start)
    return Answer(min(times), values)


def entries(name: str, *shape: int) -> list[str]:
    """The names of an array's entries, from `name[1,1]` on."""
    return [f"{name}[{','.join(str(k + 1) for k in at)}]" for at in np.ndindex(*shape)]


def modes_and_sds(names: list[str], mode: Array, sd: Array) -> Values:
    return dict(zip(names, np.column_stack([mode, sd]), strict=True))


def command(*words: str | Path, env: Mapping[str, str] | None = None) -> str:
    """A program's output. If it fails, the benchmark ends with its messages."""
    done = subprocess.run(words, capture_output=True, text=True, env=env, check=False)
    if done.returncode != 0:
        raise SystemExit(f"`{' '.join(map(str, words))}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout
