"""The training loop: its schedule, its checks, and which weights it keeps."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from napari_micrograph.cnn import descent
from napari_micrograph.cnn.batches import Batch, Batches
from napari_micrograph.cnn.layouts import unpacked
from napari_micrograph.cnn.model import Check, PixelClassifier
from napari_micrograph.cnn.networks import probabilities
from napari_micrograph.cnn.watch import current_watch
from napari_micrograph.core import InputError, current_job

_RATE = 0.02
_WARM_STEPS = 30
_CHECKS, _LEAST_STEPS_PER_CHECK = 20, 5
_SCORE_NOISE = 0.05  # a finished training keeps its last weights, unless they are this much worse


def fit(model: PixelClassifier, batches: Batches, steps: int) -> PixelClassifier:
    """`model` after `steps` more steps, or its best state so far if the watch is stopped."""
    job, watch = current_job(), current_watch()
    take_step = partial(descent.step, model.network, len(model.classes))
    validation = batches.validation()
    state = _patiently(descent.first_state, model.weights)
    checks: list[Check] = []
    snapshots: list[np.ndarray] = []
    losses: list[Any] = []
    for done in range(1, steps + 1):
        arguments = (state, batches.training(), _pace(model, done, steps))
        if losses:  # JAX was busy with the last step while that batch was made
            losses[-1].block_until_ready()
        state, loss = _patiently(take_step, *arguments) if done == 1 else take_step(*arguments)
        losses.append(loss)
        job.report(done / steps)
        is_last = watch.stopped or done == steps
        if is_last or done % max(steps // _CHECKS, _LEAST_STEPS_PER_CHECK) == 0:
            snapshots.append(np.array(state.averaged))
            if not np.isfinite(snapshots[-1]).all():
                raise InputError("The training diverged. Try another seed.")
            score = _patiently(_mean_iou, replace(model, weights=snapshots[-1]), validation)
            checks.append(Check(done, float(np.mean(losses)), score))
            watch.note(checks[-1])
            losses = []
            if is_last or watch.stopped:
                break
    scores = np.nan_to_num([check.score for check in checks])
    scores[-1] += _SCORE_NOISE * (done == steps)
    kept = len(scores) - 1 - int(scores[::-1].argmax())
    return replace(model, weights=snapshots[kept], history=np.array(checks), kept=kept)


def _pace(model: PixelClassifier, done: int, steps: int) -> descent.Pace:
    left = 1 - (done - 1) / steps
    rate = _RATE * min(done / min(_WARM_STEPS, steps / 4), 1, left / 0.7)
    # The published net answers for one pixel of a window, so that is all the area there can be.
    least_area = model.least_area if model.network == "unet" else 1.0
    # At first the net knows too little to overrule the presumption of background.
    return descent.Pace(rate, max(0.04, 1 / (1 + done / 10)), least_area if left < 0.9 else np.inf)


def _mean_iou(model: PixelClassifier, validation: list[Batch]) -> float:
    if not validation:
        return np.nan
    predict = partial(probabilities, model.network, unpacked(model.layout, model.weights))
    found = np.concatenate([predict(images) for images, _ in validation])
    true = np.concatenate([targets for _, targets in validation])
    found, true = found[true >= 0].argmax(axis=-1), true[true >= 0]
    pairs = ((found == target, true == target) for target in np.unique(true))
    return float(np.mean([(a & b).sum() / (a | b).sum() for a, b in pairs]))


def _patiently(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function`, which may compile for seconds, without delaying a cancellation."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function, *arguments)
    pool.shutdown(wait=False)
    while not wait([future], timeout=0.1).done:
        current_job().check()
    return future.result()
