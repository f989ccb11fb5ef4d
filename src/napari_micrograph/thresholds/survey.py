"""What local thresholds need to know about a whole image, estimated from a sample."""

from typing import Literal

import numpy as np

_MOST_TILES, _MOST_PER_TILE = 400, 1024
_CENTRAL_THIRD = 0.861  # its width in a normal distribution, in deviations


def sorted_tiles(windows: list[np.ndarray], width: int) -> list[np.ndarray]:
    """The sorted finite values of tiles that are spread over the windows."""
    across = max(1, int(np.sqrt(_MOST_TILES / len(windows))))
    skip = int(np.ceil(width / np.sqrt(_MOST_PER_TILE)))
    tiles = (
        window[top : top + width : skip, left : left + width : skip]
        for window in windows
        for top in _starts(window.shape[0], width, across)
        for left in _starts(window.shape[1], width, across)
    )
    values = (np.sort(tile[np.isfinite(tile)].astype(float)) for tile in tiles)
    return [tile for tile in values if len(tile) > 2]


def background_noise(tiles: list[np.ndarray]) -> float:
    """The deviation of a tile's commonest values, which objects hardly change."""

    def deviation(values: np.ndarray) -> float:
        third = len(values) // 3
        densest = (values[third:] - values[:-third]).min() / _CENTRAL_THIRD
        steps = np.diff(np.unique(values))
        # Noise under one grey level shows as few, evenly spaced values.
        return max(densest, steps.min() / 2 if len(steps) > 1 else 0)

    # Crowded tiles show little background, so the quiet ones decide.
    return float(np.percentile([deviation(tile) for tile in tiles], 25)) if tiles else 0.0


def polarity(tiles: list[np.ndarray]) -> Literal["bright", "dark"]:
    """Objects are the minority, so they draw a tile's mean away from its median."""
    pull = sum(tile.mean() - tile[len(tile) // 2] for tile in tiles)
    return "bright" if pull >= 0 else "dark"


def _starts(length: int, width: int, most: int) -> np.ndarray:
    count = min(most, -(-length // width))
    return np.linspace(0, max(0, length - width), count).astype(int)
