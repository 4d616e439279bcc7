"""Slow views display a preview, and then the result that one pass over all rows gives."""

import pytest

import zoo
from dashboard import layout
from dashboard.example_images import load_cifar10_examples
from tests.support.app import find_widget, rerun_app, run_app
from zoo.analysis.depth.predictions import evaluate_ablation


@pytest.fixture
def explanations(monkeypatch):
    """The explanation that each script run displays."""
    texts = []
    monkeypatch.setattr(
        layout, "_render_explanation", lambda _, result, __: texts.append(result.explanation)
    )
    return texts


def test_ablation_previews_new_inputs_only(explanations):
    app = run_app("depth", view="Surgery", depth="20")
    rerun_app(app)
    find_widget(app, "Ablated blocks").set_value(["1", "2"])
    rerun_app(app)
    is_complete = ["on 200 test images" in text for text in explanations]
    assert is_complete == [False, True, True, False, True]
    assert "on 20 test images" in explanations[0]
    assert app.query_params == {"view": "Surgery", "depth": "20", "off-20": ["1", "2"]}
    expected = evaluate_ablation(zoo.load("resnet-20"), *load_cifar10_examples(), [1, 2])
    assert f"**{expected.error_percent:.1f} %**" in explanations[-1]


def test_identity_mapping_has_a_preview(explanations):
    run_app("depth", view="Identity", **{"grow-to": 26})
    assert len(explanations) == 2
