"""The published form: every patch of pixels is a point, and the patches vote."""

import cv2
import numpy as np

from napari_micrograph.chunks import even_slices
from napari_micrograph.texture.cloud import Cloud, grid_places
from napari_micrograph.texture.peaks import density_peaks

_COMPONENTS = 24
_BATCH = 8192


def raw_cloud(windows: list[tuple[np.ndarray, np.ndarray]], patch: int) -> Cloud:
    """The cloud of standardised windows. Distances are root mean squares over a patch."""
    whole = [cv2.erode(valid.view(np.uint8), np.ones((patch, patch))) > 0 for _, valid in windows]
    places, stride = grid_places(whole if any(map(np.any, whole)) else [v for _, v in windows], 1)
    margins = [(patch // 2, patch), (patch // 2, patch), (0, 0)]
    framed = [np.pad(np.atleast_3d(pixels), margins, "symmetric") for pixels, _ in windows]
    patches = np.array([framed[i][y : y + patch, x : x + patch].ravel() for i, y, x in places])
    points = (patches @ principal_axes(patches)).astype(float)
    return Cloud(
        patch, stride, places, patches, np.zeros(len(places)), points, density_peaks(points)
    )


def principal_axes(patches: np.ndarray) -> np.ndarray:
    """A column per leading component, scaled so that distances are per pixel."""
    from sklearn.utils.extmath import randomized_svd  # slow to import

    count = min(_COMPONENTS, *patches.shape)
    axes = randomized_svd(patches - patches.mean(axis=0), count, random_state=0)[2]
    return (axes.T / np.sqrt(patches.shape[1])).astype(np.float32)


def patch_votes(
    pixels: np.ndarray,
    valid: np.ndarray,
    patch: int,
    axes: np.ndarray,
    examples: np.ndarray,
    classes: np.ndarray,
) -> np.ndarray:
    """For each pixel and class, how many of the patches that cover it are nearest to that class."""
    channels = cv2.split(pixels)
    kernels = axes.T.reshape(-1, patch, patch, len(channels))
    points = np.dstack(
        [
            sum(
                cv2.filter2D(channel, -1, kernel[..., c], borderType=cv2.BORDER_REFLECT)
                for c, channel in enumerate(channels)
            )
            for kernel in kernels
        ]
    ).reshape(valid.size, -1)
    halves = (examples**2).sum(axis=1) / 2
    nearest = [
        (points[batch] @ examples.T - halves).argmax(axis=1)
        for batch in even_slices(len(points), _BATCH)
    ]
    chosen = classes[np.concatenate(nearest)].reshape(valid.shape)
    covering = {"anchor": ((patch - 1) // 2,) * 2, "borderType": cv2.BORDER_CONSTANT}
    ballots = (((chosen == c) & valid).view(np.uint8) for c in range(classes.max() + 1))
    return np.dstack(
        [cv2.boxFilter(b, cv2.CV_32S, (patch, patch), normalize=False, **covering) for b in ballots]
    )
