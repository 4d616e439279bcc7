"""Grouping of models and runs, and the summaries of their learning curves."""

from dataclasses import replace

import pandas as pd
import pytest
from msgspec import structs

import zoo
from zoo.analysis.depth.architectures import (
    PLAIN,
    RESIDUAL,
    group_into_pairs,
    select_cifar10_cards,
)
from zoo.analysis.depth.degradation import (
    EVALUATION,
    TRAINING,
    LearningCurve,
    add_study_runs,
    find_best_comparable_curve,
    find_underperforming_depths,
    group_runs,
    select_deepest_curves,
)
from zoo.analysis.depth.identity_mapping import select_deepenable_cards
from zoo.analysis.depth.transformer_skips import FinalLosses, compare_final_losses

NAMES = ["plain-20", "resnet-20", "plain-56", "resnet-56"]


def load_with_settings(name, **overrides):
    """Load a model, and override training settings on its in-memory card."""
    model = zoo.load(name)
    training = model.card.training
    training = structs.replace(
        training,
        settings=training.settings | overrides,
        epochs=overrides.get("epochs", training.epochs),
    )
    model.card = structs.replace(model.card, training=training)
    return model


def create_curve(architecture, depth, error):
    return LearningCurve(architecture, depth, pd.DataFrame(), {TRAINING: 0, EVALUATION: error})


@pytest.fixture(scope="module")
def group():
    [group] = group_runs(zoo.load(name) for name in NAMES).values()
    return group


def test_cards_are_sorted_and_paired_by_depth_and_architecture():
    cards = select_cifar10_cards(map(zoo.read_card, [*reversed(NAMES), "flow-mnist"]))
    assert [card.name for card in cards] == NAMES
    assert group_into_pairs(cards[:3]) == {
        20: {PLAIN: cards[0], RESIDUAL: cards[1]},
        56: {PLAIN: cards[2]},
    }


def test_missing_cifar10_classifier_raises():
    with pytest.raises(zoo.ZooError, match="CIFAR-10"):
        select_cifar10_cards([zoo.read_card("flow-mnist")])


def test_only_plain_post_activation_networks_can_be_deepened():
    plain, residual = zoo.read_card("plain-20"), zoo.read_card("resnet-20")
    pre_activation = load_with_settings("plain-56", pre_activation=True).card
    assert select_deepenable_cards([plain, residual, pre_activation]) == [plain]
    with pytest.raises(zoo.ZooError, match="plain network"):
        select_deepenable_cards([residual])


def test_curves_have_the_final_errors_of_their_cards(group):
    for curve, card in zip(group.curves, group.cards, strict=True):
        assert curve.final_errors[EVALUATION] == card.get_metric("Test error").value
        assert list(curve.history) == ["epoch", TRAINING, EVALUATION]
    assert [curve.depth for curve in select_deepest_curves(group)] == [56, 56]


def test_runs_with_different_hyperparameters_form_separate_groups():
    groups = group_runs(
        [
            load_with_settings("resnet-20", epochs=200),
            load_with_settings("resnet-56", epochs=10, seed=1),
            load_with_settings("plain-20", epochs=10, seed=2),
            load_with_settings("plain-56", epochs=10, seed=2),
        ]
    )
    assert list(groups) == ["10 epochs, as plain-20", "200 epochs", "10 epochs"]


def test_study_runs_are_added_once_and_only_if_hyperparameters_match(group):
    study = zoo.load_study("very-deep")
    runs, history = study.table("runs"), study.table("history")
    extended = add_study_runs(group, runs, history)
    added = {(curve.architecture, curve.depth) for curve in extended.curves[len(NAMES) :]}
    assert added == {(PLAIN, 110), (RESIDUAL, 110)}
    assert len(add_study_runs(extended, runs, history).curves) == len(extended.curves)
    assert len(add_study_runs(group, runs.assign(seed=1), history).curves) == len(NAMES)


def test_published_errors_select_the_underperforming_and_the_best_curves(group):
    curves = (
        create_curve(PLAIN, 20, 10.0),  # within the tolerance of 9.5
        create_curve(PLAIN, 56, 30.0),
        create_curve(PLAIN, 110, 90.0),  # not published
        create_curve(RESIDUAL, 56, 9.0),
        create_curve(RESIDUAL, 44, 1.0),  # not published
    )
    assert find_underperforming_depths(curves) == [56]
    assert find_best_comparable_curve([replace(group, curves=curves)]) is curves[3]


def test_final_transformer_losses_use_the_last_step():
    history = pd.DataFrame(
        [(8, True, 9.0), (8, True, 2.0), (8, False, 4.0), (2, True, 2.5), (2, False, 3.0)],
        columns=["depth", "residual", "validation_loss"],
    )
    assert compare_final_losses(history) == [FinalLosses(2, 2.5, 3.0), FinalLosses(8, 2.0, 4.0)]
