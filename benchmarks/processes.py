"""The time and memory of a new process."""

import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import psutil

MICROGRAPH = ("-c", "from napari_micrograph.cli import app; app()")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float  # the peak of the resident memory


def run_python(*arguments: Any, env: dict[str, str] | None = None) -> Cost:
    """If it fails, this shows its messages and raises `CalledProcessError`."""
    command = [sys.executable, *map(str, arguments)]
    start, cpu, peak = time.perf_counter(), 0.0, 0
    with TemporaryFile("w+", errors="replace") as log:
        process = psutil.Popen(command, stdout=log, stderr=log, env=env)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            print(log.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, cpu, peak / 1e9)
