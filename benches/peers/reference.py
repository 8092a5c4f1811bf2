"""Other people's data and cases, which are in `../shared/reference` or are not at hand."""

import json
from pathlib import Path

import numpy as np

from common import CRATE, Values

FOLDER = CRATE.parent / "shared" / "reference"


def find(kind: str, name: str) -> Path | None:
    """The file of this `name` among the `data` or the `cases`."""
    return next(FOLDER.glob(f"**/{kind}/{name}"), None)


def read(file: Path) -> Values:
    """A table of numbers, in which a missing value is NaN, or the arrays of Stan's JSON."""
    if file.suffix == ".json":
        arrays = json.loads(file.read_text())
        return {name: np.array(array, dtype=np.float64) for name, array in arrays.items()}
    table = np.genfromtxt(file, delimiter=",", names=True, deletechars="")
    return {name: table[name].copy() for name in table.dtype.names or ()}


def prefer(name: str, simulated: Values) -> tuple[Values, str]:
    """The same columns from a file of data if it is there, and which was used."""
    file = find("data", name)
    if file is None:
        return simulated, "simulated"
    columns = read(file)
    return {column: columns[column] for column in simulated}, name
