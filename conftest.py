import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import napari_micrograph as mg

# Seeded, and without deadlines because the first example waits for the compiler.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(mg=mg, np=np)
