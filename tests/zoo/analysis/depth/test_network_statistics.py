"""Gradients, block magnitudes, loss surfaces and predictions of the CIFAR-10 networks."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.depth.architectures import PLAIN, RESIDUAL
from zoo.analysis.depth.gradients import (
    compute_growth_endpoints,
    read_recorded_gradients,
    select_study_gradients,
    summarize_initial_gradients,
)
from zoo.analysis.depth.identity_mapping import compare_logits, get_identity_layer_mask
from zoo.analysis.depth.loss_surface import select_loss_surface
from zoo.analysis.depth.predictions import (
    evaluate_ablation,
    evaluate_classifier,
    predict_top_classes,
)
from zoo.analysis.depth.residuals import BlockMagnitudes, read_block_magnitudes


@pytest.fixture(scope="module")
def resnet():
    return zoo.load("resnet-20")


@pytest.fixture(scope="module")
def images():
    """Blocks of 8 x 8 pixels in random colors."""
    colors = np.random.default_rng(0).integers(0, 256, (4, 4, 4, 3), np.uint8)
    return colors.repeat(8, 1).repeat(8, 2)


def create_study_table(rows, columns):
    """Return `rows` with batch normalization, followed by rows without it that must be ignored."""
    table = pd.DataFrame(rows, columns=["residual", *columns]).assign(depth=20, batch_norm=True)
    return pd.concat([table, table.assign(batch_norm=False, **dict.fromkeys(columns[1:], 99))])


def test_initial_gradient_summary():
    layers = create_study_table(
        [(False, 1, 0, 3), (False, 2, 0, -1), (True, 1, 1, 0), (True, 2, 4, -1)],
        ["layer", "signal", "weight_gradient"],
    )
    agreement = create_study_table(
        [(False, 1, 0.1), (False, 4, 0.0), (True, 1, 0.8), (True, 4, 0.5)], ["nudge", "cosine"]
    )
    gradients = summarize_initial_gradients(layers, agreement, depth=20, batch_norm=True)
    assert gradients.log_gradient_growth == {PLAIN: 4, RESIDUAL: 1}
    assert gradients.reference_similarity == {PLAIN: 0.1, RESIDUAL: 0.8}
    assert gradients.log_activation_growth == 3


def test_study_gradients_report_the_first_and_the_last_epoch():
    history = select_study_gradients(
        create_study_table(
            [(False, 0, 3), (False, 0, 0), (False, 1, 1), (False, 1, 2)],
            ["epoch", "weight_gradient"],
        ),
        create_study_table([(False, 1, 0.3), (False, 4, 0.1)], ["nudge", "cosine"]),
        create_study_table([(False, 0, 90), (False, 1, 40)], ["epoch", "seen_error"]),
        batch_norm=True,
    )
    assert compute_growth_endpoints(history, PLAIN) == (3, -1)
    assert history.similarities["cosine"].tolist() == [0.3]
    assert history.training_errors == {PLAIN: 40}


def test_recorded_gradients_have_one_row_per_epoch_and_layer(resnet):
    history = read_recorded_gradients({RESIDUAL: resnet})
    grid = history.layers.pivot(index="epoch", columns="layer", values="weight_gradient")
    np.testing.assert_array_equal(grid, resnet.recording()["weight_gradient"])
    assert grid.columns[0] == 1
    assert len(history.similarities) == len(resnet.history())


def test_block_magnitudes_include_the_first_and_the_last_frame(resnet):
    magnitudes = read_block_magnitudes(resnet, frame_count=2)
    assert magnitudes.block_count == resnet.blocks
    expected = resnet.recording()["added"][[0, -1]]
    np.testing.assert_allclose(np.log10(magnitudes.branch_rms), expected, atol=1e-6)


def test_branch_ratios_use_the_last_frame():
    magnitudes = BlockMagnitudes(np.full((2, 3), 2.0), np.array([[9.0, 9, 9], [0.5, 1, 4]]))
    assert (magnitudes.median_ratio, magnitudes.small_branch_count) == (0.5, 2)


def test_loss_surface_is_in_image_order():
    rows = [("net", x, y, 2 + x + 2 * y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    table = pd.DataFrame([*rows, ("other", 0, 0, 9)], columns=["model", "x", "y", "loss"])
    surface = select_loss_surface(table, "net")
    assert surface.losses.tolist() == [[3, 4, 5], [1, 2, 3], [-1, 0, 1]]
    assert (surface.center_loss, surface.extent) == (2, (-1, 1))
    assert surface.below_chance_fraction == pytest.approx(5 / 9)


def test_identity_layers_end_each_stage():
    assert get_identity_layer_mask(8, 14) == [False, *[False, False, True, True] * 3, False]
    assert get_identity_layer_mask(20, 20) == [False] * 20


def test_logit_comparison():
    effect = compare_logits(np.eye(2), np.array([[1, 0], [3, 1]]), np.array([0, 1]))
    assert (effect.original_error, effect.deepened_error, effect.max_logit_change) == (0, 50, 3)


def test_ablation_changes_predictions_only_if_blocks_are_ablated(resnet, images):
    labels = resnet.predict_without(images, []).argmax(1)
    assert evaluate_ablation(resnet, images, labels, []).error_percent == 0
    assert evaluate_ablation(resnet, images, labels, range(resnet.blocks)).error_percent > 0


def test_evaluation_marks_the_misclassified_images(resnet, images):
    labels = (resnet.predict(images).argmax(1) + np.array([0, 1, 0, 0])) % 10
    evaluation = evaluate_classifier(resnet, images, labels)
    assert evaluation.is_misclassified.tolist() == [False, True, False, False]
    assert evaluation.error_percent == 25


def test_top_classes_are_sorted_and_have_a_normalized_activation_map(resnet, images):
    prediction = predict_top_classes(resnet, images[0], class_count=3)
    probabilities = resnet.predict(images[:1])[0]
    assert prediction.labels[0] == resnet.card.labels[probabilities.argmax()]
    np.testing.assert_array_equal(prediction.probabilities, np.sort(probabilities)[:-4:-1])
    assert prediction.activation_map.shape == (32, 32)
    assert prediction.activation_map.min() >= 0 and prediction.activation_map.max() == 1
