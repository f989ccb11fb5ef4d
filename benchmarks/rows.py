"""The kinds of result that benchmarks yield, and how they print as Markdown."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple


class Score(NamedTuple):
    """A figure beside the peers' and its target, if it has one."""

    job: str
    measure: str
    ours: float
    peers: Mapping[str, float] = {}
    at_least: float | None = None
    at_most: float | None = None
    style: str = "{:.3f}"

    header = "Job | Measure | Ours | Peers | Target | Result"

    def cells(self) -> list[str]:
        show = self.style.format
        peers = "; ".join(f"{name} {show(value)}" for name, value in self.peers.items())
        result = ["", ""]
        if self.at_least is not None:
            result = verdict(f"≥ {show(self.at_least)}", self.ours >= self.at_least)
        elif self.at_most is not None:
            result = verdict(f"≤ {show(self.at_most)}", self.ours <= self.at_most)
        return [self.job, self.measure, show(self.ours), peers, *result]


class Race(NamedTuple):
    """Two calls to time in turns, or the seconds that two long jobs took."""

    job: str
    ours: Callable[[], object] | float
    peer_name: str
    peer: Callable[[], object] | float
    target: float | None  # how many times faster than the peer we mean to be

    header = "Job | Ours, ms | Peer | Peer, ms | Ratio | Target | Result"

    def cells(self) -> list[str]:
        pair = (self.ours, self.peer)
        ours, peer = warm_seconds(*pair) if callable(self.ours) else pair
        ratio, target = peer / ours, self.target
        result = verdict(f"≥ {target:g}x", ratio >= target) if target else ["", ""]
        times = [f"{1000 * seconds:,.1f}" for seconds in (ours, peer)]
        return [self.job, times[0], self.peer_name, times[1], f"{ratio:,.2f}x", *result]


def verdict(target: str, is_met: bool) -> list[str]:
    return [target, "met" if is_met else "**missed**"]


def warm_seconds(*jobs: Callable[[], object], budget: float = 3.0) -> list[float]:
    """Median warm times. The jobs take turns, so that a busy moment hits them all."""
    times: list[list[float]] = [[] for _ in jobs]
    for job in jobs:
        job()
    began = time.perf_counter()
    for turn in range(25):
        for job, own in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            own.append(time.perf_counter() - start)
        if time.perf_counter() - began > budget * (1 if turn >= 2 else 3):
            break
    return [median(own) for own in times]


def print_header(header: str) -> None:
    print(f"| {header} |\n|{'---|' * (header.count('|') + 1)}", flush=True)


def print_row(cells: Sequence[str | float]) -> None:
    print(f"| {' | '.join(x if isinstance(x, str) else f'{x:.3f}' for x in cells)} |", flush=True)


def print_rows(rows: Iterable[Any]) -> None:
    """A table of results of one kind."""
    for number, row in enumerate(rows):
        if not number:
            print_header(row.header)
        print_row(row.cells())


def print_table(header: str, rows: Iterable[Sequence[str | float]]) -> None:
    """Each row is printed as it arrives."""
    print_header(header)
    for row in rows:
        print_row(row)
