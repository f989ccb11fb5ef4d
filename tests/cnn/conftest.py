import pytest

import napari_micrograph as mg


@pytest.fixture(scope="session")
def pore_model():
    """Briefly trained on the outlines of a quarter of the pores."""
    image, polygons, _ = mg.xray_training(photons=20_000)
    return mg.train_pixel_classifier(image, polygons, steps=150)
