"""The results as Markdown, with the worst ratios first."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from threadpoolctl import threadpool_info

import cmdstan_peers
from common import command
from figures import SEEDS, Figure
from rows import Row

PACKAGES = ("nutpie", "stanli", "pymc", "arviz-stats", "scikit-learn", "scipy", "numpy")


@dataclass(frozen=True)
class Result:
    row: Row
    source: str
    peers: list[Figure]
    ours: Figure | None

    @property
    def best(self) -> Figure:
        return max((peer for peer in self.peers if peer.ranked), key=lambda peer: peer.speed)

    @property
    def ratio(self) -> float | None:
        return None if self.ours is None else self.ours.speed / self.best.speed


def markdown(results: list[Result], built_here: bool) -> str:
    summary = [_header("Work", "Fastest peer", "Its figure", "Ours", "Ratio", "Must", "Aim")]
    detail = [_header("Work", "Data", "Side", "Figure", "Time", "R-hat", "Our ratio")]
    for result in sorted(results, key=lambda result: result.ratio or 0.0):
        row, ours, best = result.row, result.ours, result.best
        cells = (best.name, _figure(best), _figure(ours), _ratio(ours, best))
        summary.append(_line(row.work, *cells, f"{row.must:,}x", f"{row.aim:,}x"))
        for side in result.peers + ([ours] if ours else []):
            name = side.name if side.ranked else f"{side.name} (not ranked)"
            rhat = "" if side.rhat is None else f"{side.rhat:.3f}"
            ratio = "" if side is ours else _ratio(ours, side)
            cells = (_figure(side), _time(side.seconds), rhat, ratio)
            detail.append(_line(row.work, result.source, name, *cells))
    method = (
        f"Samplers: least bulk ESS a second with warm-up, the median over {len(SEEDS)} seeds."
        " The rest: the best of several repeats."
    )
    parts = ["\n".join(summary), _posteriordb(results), method, "\n".join(detail)]
    return "\n\n".join([*filter(None, parts), _setting(built_here)])


def _posteriordb(results: list[Result]) -> str:
    """Rows that fell back on simulated data are not posteriordb's."""
    own = (result for result in results if result.row.posteriordb and result.source != "simulated")
    ratios = [result.ratio for result in own if result.ratio is not None]
    if not ratios:
        return ""
    mean = _round(geometric_mean(ratios))
    return f"On {len(ratios)} of posteriordb's cases the geometric mean is {mean}x stanli."


def _setting(built_here: bool) -> str:
    versions = [command("rustc", "--version").split(" (")[0]] if built_here else []
    versions += [f"CmdStan {cmdstan_peers.version()}", f"Python {platform.python_version()}"]
    versions += [f"{package} {version(package)}" for package in PACKAGES]
    blas = (pool for pool in threadpool_info() if pool["internal_api"] == "openblas")
    versions += sorted({f"OpenBLAS {b['version']} ({b['architecture']} kernels)" for b in blas})
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    vectors = [flag for flag in ("avx2", "avx512f") if flag in cpu.get("flags", "").split()]
    hardware = ", ".join([cpu.get("model name", "unnamed"), platform.machine(), *vectors])
    return (
        f"Versions: {', '.join(versions)}.\n\nHardware: one core of {os.cpu_count()}; {hardware}."
    )


def _figure(figure: Figure | None) -> str:
    if figure is None:
        return ""
    return _time(figure.seconds) if figure.ess_rate is None else f"{_round(figure.ess_rate)} ESS/s"


def _ratio(ours: Figure | None, peer: Figure) -> str:
    return "" if ours is None else f"{_round(ours.speed / peer.speed)}x"


def _time(seconds: float) -> str:
    return f"{_round(seconds)} s" if seconds >= 1.0 else f"{_round(seconds * 1e3)} ms"


def _round(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.12g}"


def _header(*titles: str) -> str:
    return f"{_line(*titles)}\n{_line(*['---'] * len(titles))}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
