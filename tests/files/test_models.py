from dataclasses import dataclass

import numpy as np
import pytest
from helpers import assert_same

import napari_micrograph as mg
from napari_micrograph.files import models


@dataclass(frozen=True, eq=False)
class Toy(mg.Model):
    weights: np.ndarray
    names: list


TOY = Toy(np.arange(6.0).reshape(2, 3), ["pore", "=µ"])


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(mg, "Toy", Toy, raising=False)
    mg.save_model(TOY, tmp_path / "toy.npz")
    return tmp_path / "toy.npz"


def test_a_model_comes_back_whole(saved):
    assert_same(mg.open_model(saved), TOY)


@pytest.mark.parametrize("kept", [0, 10, 200, -5])
def test_a_truncated_model_says_so(saved, kept):
    saved.write_bytes(saved.read_bytes()[:kept])
    with pytest.raises(ValueError, match="cut short"):
        mg.open_model(saved)


def test_a_newer_model_says_so(saved, monkeypatch):
    monkeypatch.setattr(models, "FORMAT_VERSION", 0)
    with pytest.raises(ValueError, match="newer"):
        mg.open_model(saved)
