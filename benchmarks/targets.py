"""Measure every target beside its peers, and print the figures of docs/benchmarks.md."""

import argparse
import os
import platform
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

import psutil
from llvmlite.binding import get_host_cpu_name
from rows import Race, Score, print_header, print_row
from scale import Footprint

# Per section: its heading, its kind of row, the generator's name and the files that have one.
SECTIONS = {
    "accuracy": ("Accuracy", Score, "scores", "cells scribbles texture classifier"),
    "speed": ("Speed", Race, "races", "marking cells objects scribbles texture classifier"),
    "widgets": ("Widgets", Score, "scores", "widgets"),
    "start": ("Start-up", Score, "scores", "sweep"),
    "scale": ("Scale", Score, "scores", "scale"),
    "cluster": ("On a cluster", Score, "on_cluster", "scale"),
    "methods": ("Every method at 8,192² and 32,768²", Footprint, "footprints", "scale"),
}
_LIBRARIES = """napari-micrograph numpy scipy numba dask jax napari opencv-python-headless
scikit-image scikit-learn dask-image dbscan concave-hull doxapy"""


def machine() -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES.split())
    return (
        f"Measured on {os.cpu_count()} {platform.machine()} cores ({get_host_cpu_name()}) with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, under {platform.system()} and Python "
        f"{platform.python_version()}, with {versions}."
    )


def print_from(file: str, generator: str, data: Path | None) -> None:
    for row in getattr(import_module(file), generator)(data):
        print_row(row.cells())


def print_sections(names: list[str], only: list[str] | None, data: Path | None) -> bool:
    """Whether all ran. Each file has a process, so that none slows or stops the others."""
    processes: dict[str, ProcessPoolExecutor] = {}
    all_ran = True
    for name in names:
        heading, kind, generator, files = SECTIONS[name]
        print(f"\n## {heading}\n")
        print_header(kind.header)
        for file in (file for file in files.split() if not only or file in only):
            if file not in processes:
                processes[file] = ProcessPoolExecutor(1, get_context("spawn"))
            start = time.perf_counter()
            try:
                processes[file].submit(print_from, file, generator, data).result()
            except Exception:
                traceback.print_exc()
                print_row([f"**{file}.py failed**"])
                all_ran = False
                del processes[file]
            print(f"{name}, {file}.py: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return all_ran


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--data", type=Path, help="the folder of data sets")
    parser.add_argument("--only", nargs="+", metavar="FILE", help="such as cells for cells.py")
    options = parser.parse_args()
    sections = options.sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    if {"accuracy", "speed"} & set(sections) and not (options.data and options.data.is_dir()):
        parser.error("accuracy and speed need --data with the folder of data sets")
    print(f"## Machine\n\n{machine()}")
    sys.exit(not print_sections(sections, options.only, options.data))
