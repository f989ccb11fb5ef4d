"""The time and memory of a new process."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

MICROGRAPH = ("-c", "from napari_micrograph.cli import app; app()")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float  # the peak of the resident memory


def run_python(*arguments: Any, env: dict[str, str] | None = None) -> Cost:
    """Raises `CalledProcessError` if it fails; its messages go to the terminal."""
    command = [sys.executable, *map(str, arguments)]
    start, cpu, peak = time.perf_counter(), 0.0, 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=env)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, cpu, peak / 1e9)
