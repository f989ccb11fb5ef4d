"""The published form: a node for every pixel, and a second phase on the pixel grid."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from napari_micrograph.chunks import loaded
from napari_micrograph.core import Fit, InputError, Micrograph
from napari_micrograph.pcc.genetic import genetic_weights
from napari_micrograph.pcc.graph import neighbour_graph
from napari_micrograph.pcc.published_features import FEATURE_NAMES, published_features
from napari_micrograph.pcc.result import Segmentation, as_replay, owners
from napari_micrograph.pcc.strokes import check_classes, sample_strokes
from napari_micrograph.pcc.walk import UNLABELLED, Competition
from napari_micrograph.pcc.weights import FeatureWeights, checked_weights

MOST_NODES, MOST_LINKS = 320_000, 100_000_000
_DECIDED = 0.9


def compete_on_pixels(
    image: Micrograph,
    scribbles: Micrograph,
    left_out: np.ndarray,
    *,
    weights: dict[str, float] | str | None,
    neighbours: int,
    replay: bool,
    seed: int,
) -> Segmentation:
    """Pixels that are `left_out` are no nodes, and keep their value in the scribbles."""
    _check_size(int(np.sum(~left_out)), neighbours)
    scribbles = loaded(scribbles)
    sample_strokes(scribbles)  # refuses too few and too many classes
    features = published_features(loaded(image).data)
    valid = ~np.isnan(features[..., 0])
    if not valid.any():
        return Segmentation.empty(scribbles)
    is_node = valid & ~left_out
    nodes, painted = features[is_node], scribbles.data[is_node]
    homes = np.flatnonzero(painted)
    classes = np.unique(painted[homes])
    check_classes(classes, " on pixels that have a value")
    seeds = np.where(painted, np.searchsorted(classes, painted), UNLABELLED)

    if weights is None:
        found = genetic_weights(nodes[homes], seeds[homes], seed)
        weights = dict(zip(FEATURE_NAMES, found.round(4).tolist(), strict=True))
    elif isinstance(weights, str):
        weights = dict.fromkeys(FEATURE_NAMES, 1.0)
    weights = checked_weights(weights, FEATURE_NAMES)
    nodes *= np.array([weights.get(name, 0) for name in FEATURE_NAMES], np.float32)

    def on_grid(values: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
        plane = np.where(valid, elsewhere, 0).astype(values.dtype)
        plane[is_node] = values
        return plane

    competition = Competition.start(neighbour_graph(nodes, neighbours), seeds, homes, seed)
    frames, checks = [scribbles.data], 0

    def film() -> None:
        nonlocal checks
        checks += 1
        if replay and checks >= 1.3 ** len(frames) - 1:  # most happens early
            frames.append(on_grid(owners(competition.territories().T, classes), scribbles.data))

    competition.settle(film)
    levels = second_phase(competition.levels, nodes, is_node)
    second, first = np.sort(levels, axis=1)[:, -2:].T.astype(np.float32)
    labels = scribbles.with_data(on_grid(classes[levels.argmax(axis=1)], scribbles.data))
    return Segmentation(
        labels,
        scribbles.with_data(on_grid(first - second, left_out)),
        replay=as_replay(frames, labels) if replay else None,
        fit=Fit(
            {"weights": weights, "neighbours": neighbours},
            FeatureWeights(weights, len(FEATURE_NAMES)),
        ),
    )


def _check_size(nodes: int, neighbours: int) -> None:
    if nodes > MOST_NODES or nodes * neighbours > MOST_LINKS:
        raise InputError(
            f"The published form takes up to {MOST_NODES:,} pixels and {MOST_LINKS:,} links, but "
            f"this is {nodes:,} pixels with {neighbours:,} neighbours each. Crop the image, ask "
            "for fewer neighbours, or use the sampled form."
        )


def second_phase(levels: np.ndarray, nodes: np.ndarray, is_node: np.ndarray) -> np.ndarray:
    """Undecided nodes take the mean of the 8 pixels around them, weighted by their likeness."""
    undecided = levels.max(axis=1) < _DECIDED
    if not undecided.any():
        return levels
    numbers = np.full(np.add(is_node.shape, 2), -1)
    numbers[1:-1, 1:-1][is_node] = np.arange(len(nodes))
    y, x = np.nonzero(numbers >= 0)
    other = np.concatenate([numbers[y + j, x + i] for j, i in ((0, 1), (1, -1), (1, 0), (1, 1))])
    one, other = np.tile(numbers[y, x], 4)[other >= 0], other[other >= 0]
    distances = np.linalg.norm(nodes[one] - nodes[other], axis=1).astype(float)
    likeness = 1 - distances / (distances.max(initial=0) or 1)
    links = sparse.csr_array((likeness, (one, other)), shape=(len(nodes),) * 2)
    links = (links + links.T)[undecided]
    # A slight hold on its own levels settles an island that touches no decided node.
    hold = 1e-9
    system = sparse.diags_array(links.sum(axis=1) + hold) - links[:, undecided]
    given = links[:, ~undecided] @ levels[~undecided] + hold * levels[undecided]
    settled = levels.copy()
    settled[undecided] = splu(system.tocsc()).solve(given)
    return settled
