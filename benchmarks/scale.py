"""Time and memory from file to saved result: ``python benchmarks/scale.py [SIDE ...]``.

It writes a tiled TIFF with a particle in every 32 × 32 pixels, and runs ``micrograph run
particles`` on it in a new process. It needs a few gigabytes in the temporary folder.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd
import psutil
import tifffile

PITCH, PERIOD, TILE = 32, 2016, 512  # the pattern's period is no multiple of any chunk


def pattern() -> np.ndarray:
    random = np.random.default_rng(0)
    picture = np.full((PERIOD, PERIOD), 70, np.uint8)
    for y, x in np.ndindex(PERIOD // PITCH, PERIOD // PITCH):
        centre = (np.array([x, y]) * PITCH + random.integers(12, 21, 2)).tolist()
        axes = random.integers(3, 10, 2).tolist()
        cv2.ellipse(picture, centre, axes, random.uniform(0, 180), 0, 360, 170, -1)
    return cv2.GaussianBlur(picture, (0, 0), 0.8) + random.integers(0, 20, picture.shape, np.uint8)


def write_image(path: Path, side: int) -> int:
    """Returns the number of particles. They are shifted so that chunk borders cut through them."""
    picture, shift = pattern(), PITCH // 2

    def tiles() -> Iterator[np.ndarray]:
        for top, left in np.ndindex(side // TILE, side // TILE):
            y, x = (np.arange(TILE) + start * TILE for start in (top, left))
            # A margin without particles keeps them whole, so that their number is known.
            y, x = (np.where((v < shift) | (v >= side - shift), 0, v - shift) for v in (y, x))
            yield picture[y % PERIOD][:, x % PERIOD]

    tifffile.imwrite(
        path, tiles(), shape=(side, side), dtype="u1", tile=(TILE, TILE), compression="zstd"
    )
    return (side // PITCH - 1) ** 2


def run(path: Path, out: Path) -> tuple[float, int]:
    """The seconds, and the peak of the resident memory."""
    command = [Path(sys.executable).with_name("micrograph"), "run", "particles", path, "--out", out]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit("The run failed.")
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    print("| Side | Particles | Found | Seconds | ns per pixel | Peak memory, GB |")
    print("|--:|--:|--:|--:|--:|--:|")
    for side in map(int, sys.argv[1:] or (8192, 32768)):
        with TemporaryDirectory() as name:
            folder = Path(name)
            count = write_image(folder / "image.tif", side)
            seconds, peak = run(folder / "image.tif", folder / "out")
            found = len(pd.read_csv(folder / "out" / "objects.csv", usecols=["label"]))
        rate = 1e9 * seconds / side**2
        print(
            f"| {side:,} | {count:,} | {found:,} | {seconds:.0f} | {rate:.0f} | {peak / 1e9:.2f} |"
        )
