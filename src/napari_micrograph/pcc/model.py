"""The outcome of a competition, in a form that gives any pixel its levels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from napari_micrograph.chunks import Tile, even_slices, run_threads
from napari_micrograph.core import Model
from napari_micrograph.core.kernel import kernel
from napari_micrograph.pcc.colours import Colours
from napari_micrograph.pcc.features import FEATURE_REACH, feature_planes
from napari_micrograph.pcc.graph import squared_distances

__all__ = ["CompetitionModel"]

_WIDTH = 2.0  # a landmark's pull is (1 + squared distance / _WIDTH) ** -4
_FARTHEST = 100  # keeps the pull on a hot pixel from underflowing
_BATCH, _PIXELS_PER_TASK = 256, 2**16
_MOST_SIDE = 640  # bounds the memory that features take, whatever the chunks' size


@dataclass(frozen=True, eq=False)
class CompetitionModel(Model):
    """What `particle_competition` learnt about the look of each class, for `apply_competition`."""

    classes: np.ndarray
    plane_names: list[str]
    offsets: np.ndarray
    mixing: np.ndarray
    edge_size: float
    features: list[str]
    means: np.ndarray
    gains: np.ndarray  # each feature's weight over its standard deviation
    landmarks: np.ndarray  # points that sum up the graph's nodes
    landmark_levels: np.ndarray

    @property
    def colours(self) -> Colours:
        return Colours(self.plane_names, self.offsets, self.mixing)

    def levels(self, planes: np.ndarray, region: tuple[slice, ...]) -> np.ndarray:
        """Classes × rows × columns, for a region of the planes."""
        levels = np.empty((len(self.classes), *planes.shape[1:]), np.float32)
        for tile in (
            Tile.of_plane(planes.shape[1:]).around(region, 0).parts(_MOST_SIDE, FEATURE_REACH)
        ):
            features = feature_planes(planes[:, *tile.outer], self.plane_names, self.features)
            inner = {name: plane[tile.inner] for name, plane in features.items()}
            levels[:, *tile.core] = self.carry(inner, self.landmark_levels)
        return levels[:, *region]

    def carry(self, features: Mapping[str, np.ndarray], values: np.ndarray) -> np.ndarray:
        """For each column of `values`, a plane of its mean over the landmarks near each pixel."""
        planes = [features[name] for name in self.features]
        height, width = planes[0].shape
        out = np.empty((values.shape[1], height, width), np.float32)

        def fill(rows: slice) -> None:
            points = np.stack([plane[rows] for plane in planes]).reshape(len(planes), -1)
            points -= self.means[:, None]
            points *= self.gains[:, None]
            means = _pulled(points.clip(-_FARTHEST, _FARTHEST, points), self.landmarks, values)
            out[:, rows] = means.clip(0, 1).reshape(len(means), -1, width)

        run_threads(fill, even_slices(height, max(1, _PIXELS_PER_TASK // width)))
        return out


def values_at_landmarks(nodes: np.ndarray, landmarks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values which, when carried back to the nodes, come closest to theirs."""
    pulls = (1 + squared_distances(nodes, landmarks).clip(0).astype(float) / _WIDTH) ** -4
    pulls /= pulls.sum(axis=1, keepdims=True)
    sums = pulls.T @ values
    # Least squares, held near the plain local mean where few nodes have a say.
    hold, means = 0.3, sums / pulls.sum(axis=0)[:, None]
    fitted = np.linalg.solve(pulls.T @ pulls + hold * np.eye(len(landmarks)), sums + hold * means)
    return np.ascontiguousarray(fitted, np.float32)


@kernel
def _pulled(points: np.ndarray, landmarks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`points` has a column per pixel, so that the inner loops run over pixels and vectorise."""
    width, count = np.float32(_WIDTH), points.shape[1]
    out = np.zeros((values.shape[1], count), np.float32)
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        pulls, totals = np.empty(size, np.float32), np.zeros(size, np.float32)
        for landmark in range(len(landmarks)):
            pulls[:] = width
            for feature in range(len(points)):
                row, centre = points[feature, start:], landmarks[landmark, feature]
                for x in range(size):
                    pulls[x] += (row[x] - centre) * (row[x] - centre)
            for x in range(size):
                pull = width / pulls[x]
                pulls[x] = (pull * pull) * (pull * pull)
                totals[x] += pulls[x]
            for column in range(len(out)):
                row, value = out[column, start:], values[landmark, column]
                for x in range(size):
                    row[x] += pulls[x] * value
        for column in range(len(out)):
            out[column, start : start + size] /= totals
    return out
