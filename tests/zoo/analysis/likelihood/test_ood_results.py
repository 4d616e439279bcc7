"""Summaries of the out-of-distribution study."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.likelihood.ood_results import (
    BLACK_PIXELS,
    compute_background_effect,
    compute_ood_score,
    compute_score_histogram,
    compute_typical_range,
    select_model_results,
)
from zoo.analysis.ood import LIKELIHOOD, SAMPLES


def create_scores(bits_by_image_set, model_name="first"):
    return pd.concat(
        [
            pd.DataFrame({"model": model_name, "images": image_set, LIKELIHOOD: bits})
            for image_set, bits in bits_by_image_set.items()
        ],
        ignore_index=True,
    )


def test_results_contain_only_the_selected_model():
    images = pd.concat([create_scores({"a": [1.0, 3.0]}), create_scores({"a": [9.0]}, "second")])
    auroc = pd.DataFrame(
        {"model": ["first", "second"], "strangers": "b", "score": LIKELIHOOD, "auroc": [0.1, 0.9]}
    )
    results = select_model_results(images, auroc, "first")
    assert results.mean_bits == {"a": 2.0}
    assert results.auroc == {("b", LIKELIHOOD): 0.1}


@pytest.mark.parametrize(("max_score", "is_symlog"), [(5, False), (300, True)])
def test_histogram_counts_every_image_including_outliers(max_score, is_symlog):
    scores = create_scores(
        {"a": np.linspace(1, max_score, 500), "b": [-1e6, 1, 1e6], "excluded": [1e9] * 100}
    )
    histogram = compute_score_histogram(scores, LIKELIHOOD, ["a", "b"])
    assert histogram.is_symlog == is_symlog
    assert histogram.edges[0] <= 0 and histogram.edges[-1] <= max_score
    totals = histogram.bins.groupby("images")["fraction"].sum().to_dict()
    assert totals == pytest.approx({"a": 1, "b": 1})


def test_background_effect_reports_bits_per_pixel_of_each_type():
    scores = create_scores({"a": [1.0, 2.0, 3.0], "excluded": [9.0]})
    scores[BLACK_PIXELS] = [30, 20, 10, 700]
    costs = pd.DataFrame(
        {"images": "a", "pixels": ["black", "inked"], "share": [0.75, 0.25], "bits": [0.075, 1.0]}
    )
    effect = compute_background_effect(scores, costs, ["a"])
    assert effect.correlation == pytest.approx(-1)
    assert effect.pixel_costs["bits_per_pixel"].tolist() == pytest.approx([0.1, 4])


def test_typical_range_is_the_central_interval_of_the_samples():
    scores = create_scores({SAMPLES: np.arange(101.0), "ood": [1.0, 2.0, 3.0, 50.0]})
    typical_range = compute_typical_range(scores, "ood")
    assert (typical_range.low, typical_range.high, typical_range.fraction_below) == (5, 95, 0.75)


def test_default_scorer_matches_novelty():
    model = zoo.load("pixelcnn-gated-fashion")
    image = np.eye(28, dtype=np.uint8) * 255
    score = compute_ood_score(model, image, model.ood_detector.scorer_name)
    assert score == pytest.approx(model.novelty(image[None])[0], rel=1e-5)
