"""A batch of many small images: its cost per image, its memory, and the size of its report.

Usage: python benchmarks/batch.py [COUNT] [FOLDER TO KEEP THE RESULTS IN]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import imageio.v3 as iio
import psutil

import napari_micrograph as mg

SIDE, DIFFERENT = 256, 20


def measure(count: int, folder: Path) -> None:
    (images := folder / "images").mkdir(parents=True)
    fields = [mg.bright_particles(seed=seed, side=SIDE).image for seed in range(DIFFERENT)]
    for number in range(count):
        iio.imwrite(images / f"field{number}.png", fields[number % DIFFERENT].data)
    mg.run_batch("particles", images / "field0.png", folder / "warm")

    start = process_time()
    for field in fields:
        mg.run_recipe("particles", field)
    print(f"The recipe alone: {1000 * (process_time() - start) / DIFFERENT:.0f} ms per image")
    memory: list[int] = []
    for name in ("The batch", "The same command again"):
        start = process_time()
        batch = mg.run_batch(
            "particles",
            images,
            folder / "results",
            on_progress=lambda now: memory.append(psutil.Process().memory_info().rss),
        )
        print(f"{name}: {1000 * (process_time() - start) / count:.0f} ms per image")
    print(f"Memory: {memory[0] / 1e6:.0f} MB at the start, at most {max(memory) / 1e6:.0f} MB")
    print(f"Report: {batch.report.stat().st_size / 1e6:.1f} MB. {batch.summary}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        given = dict(enumerate(sys.argv))
        measure(int(given.get(1, 1000)), Path(given.get(2, scratch)))
