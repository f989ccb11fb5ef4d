"""Running a function over tiles: on all cores for NumPy input, as a dask graph for lazy input."""

from napari_micrograph.chunks.drivers import gather_tiles, loaded, map_tiles, two_passes
from napari_micrograph.chunks.sampling import sample_windows
from napari_micrograph.chunks.strategies import FitThenApply, Local, Objects, current_tile
from napari_micrograph.chunks.threads import even_slices, run_threads
from napari_micrograph.chunks.tiling import Tile

__all__ = [
    "FitThenApply",
    "Local",
    "Objects",
    "Tile",
    "current_tile",
    "even_slices",
    "gather_tiles",
    "loaded",
    "map_tiles",
    "run_threads",
    "sample_windows",
    "two_passes",
]
