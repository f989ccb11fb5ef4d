"""Liu's feature marking by agents."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Interval

from napari_micrograph.automata.chance import pixel_keys
from napari_micrograph.automata.edges import estimate_delta, sample_contrast
from napari_micrograph.automata.habitat import Habitat, Life, find_features
from napari_micrograph.automata.history import as_history, check_fits_in_memory
from napari_micrograph.automata.mobile_agents import mobile_agents
from napari_micrograph.automata.weighted_agents import weighted_agents
from napari_micrograph.chunks import Tile, map_tiles
from napari_micrograph.chunks.frame_by_frame import FrameByFrame
from napari_micrograph.core import (
    PIXELS,
    Fit,
    InputError,
    Job,
    Micrograph,
    Points,
    Settings,
    WholeImage,
    current_job,
    method,
)
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed

Count = Annotated[int, Interval(ge=0, le=8)]

# Edges are clear of the noise if they have this many times the median contrast.
_CLEAR = 3


class AgentMarks(NamedTuple):
    marks: WholeImage
    agents: WholeImage | None


def _check(image: Micrograph, settings: Settings) -> None:
    if settings.least_similar > settings.most_similar:
        raise InputError("least_similar is above most_similar, so nothing is a feature. Lower it.")
    if settings.history:
        life = Life(settings.children, settings.hops, settings.generations)
        check_fits_in_memory(image, 1, life.steps)


def _fit(image: Micrograph, points: Any, settings: Settings) -> Fit:
    sigma, delta = settings.sigma, settings.delta
    if delta is None:
        contrast = sample_contrast(image, sigma=sigma or 0)
        is_noisy = contrast.size and estimate_delta(contrast) < _CLEAR * np.median(contrast)
        if sigma is None and is_noisy:
            sigma = 1.0
            contrast = sample_contrast(image, sigma=sigma)
        # Just under the least difference that is an edge, so that a clean step is found too.
        delta = 0.999 * estimate_delta(contrast)
    values = {"sigma": sigma or 0.0, "delta": delta}
    return Fit({name: v for name, v in values.items() if getattr(settings, name) is None})


@method(
    title="Mark edges with agents",
    menu="edges",
    essential=("form", "share"),
    chunks=FrameByFrame(_fit, _check),
)
def agent_marks(
    image: WholeImage,
    points: Points | None = None,
    /,
    *,
    form: Literal["mobile", "automaton"] = "mobile",
    start: Literal["everywhere", "random"] = "everywhere",
    share: Annotated[float, Interval(gt=0, le=1)] = 0.02,
    sigma: Annotated[float, Interval(ge=0, le=20), PIXELS] | None = None,
    delta: Annotated[float, Interval(ge=0)] | None = None,
    least_similar: Count = 0,
    most_similar: Count = 6,
    children: Count = 4,
    hops: Annotated[int, Interval(ge=0, le=100)] = 8,
    generations: Annotated[int, Interval(ge=0, le=200)] = 32,
    history: bool = False,
    seed: Annotated[int, Interval(ge=0, lt=2**31)] = 0,
) -> AgentMarks:
    """Let agents wander until they find an edge, mark it, and multiply along it.

    A pixel is a feature if the number of its eight neighbours that are similar to it lies between
    two limits. An agent on a feature marks it, settles, and sends children to random neighbours.
    Any other agent hops to a random neighbour. Long edges gather many marks, and specks few.
    Agents stay in their plane, and are lost at the border and on pixels that are NaN or infinite.

    Parameters
    ----------
    image
        The image whose features to mark.
    points
        Start an agent at each of these points, and nowhere else.
    form
        Mobile agents each have their own life, and those that meet on a pixel merge into the one
        with most life left. In the automaton form, a pixel has a weight, its number of agents,
        which we limit to 7. They do not age, so the run ends after hops + generations + 1 steps.
    start
        Without points, start an agent on every pixel or on a random share of them.
    share
        The share of the pixels that a random start gives an agent.
    sigma
        Blur the image this much first. By default 0, or 1 if delta is estimated too and the edges
        are not clear of the noise.
    delta
        Neighbours that differ by no more than this intensity are similar.
    least_similar
        A feature has at least this many similar neighbours. 1 leaves out single stray pixels.
    most_similar
        A feature has at most this many. A pixel on a straight edge has 5, one in a flat area 8.
    children
        How many children an agent on a feature sends out.
    hops
        How often an agent can hop. Children inherit the hops that are left.
    generations
        How often an agent and its descendants can replicate, and so how far they follow an edge.
    history
        Keep the agents of every step, for napari's slider to play. They must fit in 1 GiB.
    seed
        The same seed gives the same marks.

    Returns
    -------
    marks
        How often each pixel was marked, as uint16.
    agents
        On request, the number of agents on each pixel before each step, along a new first axis.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C), after Liu.

    Examples
    --------
    >>> step = np.repeat([[10, 10, 10, 90, 90, 90]], 8, axis=0)
    >>> mg.agent_marks(step).marks.any(axis=0)
    array([False, False,  True,  True, False, False])
    """
    assert sigma is not None and delta is not None
    life = Life(children, hops, generations)
    halo = life.steps + gaussian_radius(sigma)
    sites = None if points is None else _sites(points, image)
    # A lazy result is computed after this job has ended, perhaps on another machine.
    job = Job() if image.is_lazy else current_job()
    simulate = mobile_agents if form == "mobile" else weighted_agents

    def run(tile: Tile, block: np.ndarray, marks: np.ndarray) -> Iterator[np.ndarray]:
        keys, is_open = pixel_keys(tile, seed), np.isfinite(block)
        if sites is not None:
            starts = _sites_in(tile, sites)
        else:
            starts = keys <= int((share if start == "random" else 1) * 2**64) - 1
        features = find_features(smoothed(block, sigma), delta, least_similar, most_similar)
        for agents in simulate(Habitat(features, is_open, keys, starts & is_open), life, marks):
            job.check()
            yield agents[tile.inner]

    def marks_of(tile: Tile, block: np.ndarray) -> np.ndarray:
        marks = np.zeros(block.shape, np.uint16)
        for _ in run(tile, block, marks):
            pass
        return marks[tile.inner]

    def agents_of(tile: Tile, block: np.ndarray) -> np.ndarray:
        steps = run(tile, block, np.zeros(block.shape, np.uint16))
        return np.moveaxis(
            np.array([(a > 0 if form == "mobile" else a).astype(np.uint8) for a in steps]), 0, -1
        )

    marks = map_tiles(marks_of, image, halo=halo, dtype=np.uint16)
    if not history:
        return AgentMarks(marks, None)
    agents = map_tiles(agents_of, image, halo=halo).data
    return AgentMarks(marks, as_history(image, np.moveaxis(agents, -1, 0)))


def _sites(points: Any, image: Micrograph) -> np.ndarray:
    """The pixel under each point. Points without a depth hold for every plane."""
    axes = [axis for axis in image.axes if axis.lower() in points]
    sites = np.rint(points[[axis.lower() for axis in axes]].to_numpy(float))
    inside = ((sites >= 0) & (sites < [image.sizes[axis] for axis in axes])).all(axis=1)
    if len(sites) and not inside.any():
        raise InputError("None of the points lies on the image. Give them in its pixels.")
    return sites[inside].astype(np.int64)


def _sites_in(tile: Tile, sites: np.ndarray) -> np.ndarray:
    if sites.shape[1] == 3:
        sites = sites[sites[:, 0] == tile.frame["Z"], 1:]
    starts = np.zeros([cut.stop - cut.start for cut in tile.outer], bool)
    local = sites - tile.origin
    starts[tuple(local[((local >= 0) & (local < starts.shape)).all(axis=1)].T)] = True
    return starts
