"""Draw the pictures of docs/which-method.md: a part of each sample, beside its result."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.color import label2rgb
from skimage.exposure import rescale_intensity

import napari_micrograph as mg
from napari_micrograph.core.method import main_result

IMAGES = Path(__file__).parent.parent / "docs" / "images"
_SIDE, _SHOWN = 320, 160


def _trained(sample):
    return mg.classify_pixels(sample.image, mg.train_pixel_classifier(*sample[:2]))


SHOWN = {
    mg.bright_particles: lambda s: mg.run_recipe("particles", s.image)["labels"].result,
    mg.xray_pores: lambda s: mg.run_recipe("pores", s.image)["labels"].result,
    mg.fluorescent_nuclei: lambda s: mg.segment_blobs(s.image),
    mg.two_cell_tissue: lambda s: mg.cluster_blocks(s.image, step=4),
    mg.scribbled_alloy: lambda s: mg.particle_competition(s.image, s.scribbles),
    mg.pearlite_steel: lambda s: mg.striped_areas(s.image),
    mg.texture_mosaic: lambda s: mg.cut_cluster_classify(s.image, classes=3),
    mg.xray_training: _trained,
    mg.noisy_shapes: lambda s: mg.learn_rule(*s).learnt_marks,
}

if __name__ == "__main__":
    for make, analyse in SHOWN.items():
        sample = make()
        top, left = (max(0, n - _SIDE) // 2 for n in sample.image.shape[:2])
        part = np.s_[top : top + _SIDE, left : left + _SIDE]
        grey = rescale_intensity(np.asarray(sample.image, float)[part], out_range=(0.0, 1.0))
        labels = np.asarray(main_result(analyse(sample)))[part]
        pair = np.hstack([np.dstack([grey] * 3), label2rgb(labels, grey, alpha=0.4, bg_color=None)])
        picture = Image.fromarray((255 * pair).astype(np.uint8)).resize((2 * _SHOWN, _SHOWN))
        picture.save(IMAGES / f"which-{make.__name__}.jpg", quality=90, subsampling=0)
