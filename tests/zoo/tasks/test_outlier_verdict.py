import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image

import zoo
from dashboard.components.canvas import normalize_strokes, rasterize_strokes
from dashboard.example_images import list_example_paths, load_fashion_mnist_examples
from zoo.analysis.layout_neighbors import LayoutNeighbors
from zoo.analysis.likelihood.verdict import compute_verdict
from zoo.analysis.ood import TypicalRegion
from zoo.cli import main

THREE_PATHS = sorted((Path(__file__).parents[1] / "io" / "images").glob("three-*"))
DIGIT_PATHS = list(list_example_paths("digit").values())
GARMENTS = load_fashion_mnist_examples()[0][:20]
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (100, 100), np.uint8))
BLANK_PAGE = Image.new("L", (300, 200), 235)


@pytest.fixture(scope="module")
def model():
    return zoo.load("pixelcnn-gated-mnist")


def draw_neat_three():
    angles = np.linspace(-2.5, np.pi / 2, 30)
    top = np.stack([np.cos(angles), np.sin(angles) - 1], 1)
    strokes = normalize_strokes([np.concatenate([top, top[::-1] * (1, -1)])], margin=0.12)
    return Image.fromarray(rasterize_strokes(strokes, 0.1, 112))


def test_drawn_and_photographed_digits_are_in_distribution(model):
    assert not model.is_outlier([draw_neat_three(), *THREE_PATHS]).any()
    assert model.is_outlier(DIGIT_PATHS).sum() <= 1


@pytest.mark.parametrize("offset", [-0.1, -0.03, 0, 0.05, 0.2])
def test_straight_drawn_one_is_in_distribution(model, offset):
    strokes = normalize_strokes([np.array([(0.5 + offset, 0.15), (0.5 - offset, 0.85)])], 0.12)
    assert not model.is_outlier(Image.fromarray(rasterize_strokes(strokes, 0.1, 112))).any()


def test_garments_noise_and_blank_pages_are_outliers(model):
    assert model.is_outlier(GARMENTS).all()
    assert model.is_outlier([NOISE, BLANK_PAGE]).all()
    assert model.is_outlier(GARMENTS[:0]).shape == (0,)


def test_garment_model_flags_digits_noise_and_blank_pages():
    model = zoo.load("pixelcnn-gated-fashion")
    assert model.is_outlier(GARMENTS).sum() <= 2
    assert model.is_outlier([*DIGIT_PATHS, draw_neat_three(), NOISE, BLANK_PAGE]).all()
    assert model.is_outlier(GARMENTS[:0]).shape == (0,)


def test_layout_radius_covers_new_samples_but_no_other_layout():
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (600, 30, 30), np.uint8)
    images[:, :, 15:] = 0
    neighbors = LayoutNeighbors.fit(images[:300], images[:300], 0.9)
    distances = neighbors.compute_relative_distance(images[300:])
    assert np.mean(distances <= 1) == pytest.approx(0.9, abs=0.05)
    assert (neighbors.compute_relative_distance(images[300:, :, ::-1]) > 1).all()


def test_truncated_thumbnails_are_rejected():
    with pytest.raises(msgspec.ValidationError, match="49 bytes"):
        msgspec.json.decode(b'{"thumbnails": "AAAA", "radius": 1}', type=LayoutNeighbors)


def test_region_covers_new_samples_when_fitted_to_few():
    rng = np.random.default_rng(0)
    regions = [TypicalRegion.fit(rng.normal(size=(60, 8)), 0.9) for _ in range(30)]
    distances = [region.compute_relative_distance(rng.normal(size=(100, 8))) for region in regions]
    assert np.mean(np.array(distances) <= 1) == pytest.approx(0.9, abs=0.03)


def test_model_without_a_threshold_gives_no_verdict():
    model = zoo.load("pixelcnn-gated-fashion")
    model.ood_detector = msgspec.structs.replace(model.ood_detector, typical_regions={})
    assert np.isfinite(model.novelty(GARMENTS[:1])).all()
    assert compute_verdict(model, GARMENTS[0]).summary.startswith("No verdict")
    with pytest.raises(zoo.InputError, match="no outlier threshold"):
        model.is_outlier(GARMENTS[:1])


def test_score_command_states_the_verdict(tmp_path, capsys):
    BLANK_PAGE.save(tmp_path / "blank.png")
    arguments = ["score", "--novelty", str(THREE_PATHS[1]), str(tmp_path / "blank.png")]
    assert main(arguments) == 0
    verdicts = [line.split("\t")[-1] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == ["in distribution", "out of distribution"]
    assert main([*arguments, "--json"]) == 0
    assert [row["is_outlier"] for row in json.loads(capsys.readouterr().out)] == [False, True]
