"""Timing a job beside its peer."""

import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import NamedTuple


class Race(NamedTuple):
    job: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]
    target: float | None  # how many times faster than the peer we mean to be


def milliseconds(*jobs: Callable[[], object], budget: float = 3.0) -> list[float]:
    """Median warm times. The jobs take turns, so that a busy moment hits them all."""
    times: list[list[float]] = [[] for _ in jobs]
    for job in jobs:
        job()
    began = time.perf_counter()
    while len(times[0]) < 3 or (len(times[0]) < 25 and time.perf_counter() - began < budget):
        for job, own in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            own.append(1000 * (time.perf_counter() - start))
    return [median(own) for own in times]


def print_races(races: Iterable[Race]) -> None:
    print("| Job | Ours, ms | Peer | Peer, ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for race in races:
        ours, peer = milliseconds(race.ours, race.peer)
        target = (
            f"{race.target:g}x" + ", missed" * (peer / ours < race.target) if race.target else ""
        )
        print(
            f"| {race.job} | {ours:,.1f} | {race.peer_name} | {peer:,.1f} | {peer / ours:,.1f}x "
            f"| {target} |",
            flush=True,
        )
