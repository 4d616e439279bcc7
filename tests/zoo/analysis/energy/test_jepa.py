import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.energy import jepa


@pytest.fixture(scope="module")
def models():
    return {method: zoo.load(f"jepa-{method}") for method in ("vicreg", "naive")}


def test_the_collapsed_model_has_the_lowest_prediction_error(models):
    summaries = {method: jepa.summarize_embeddings(model) for method, model in models.items()}
    assert jepa.find_lowest_error(summaries) == "naive"
    assert summaries["naive"].total_std < 0.05 * summaries["vicreg"].total_std
    assert summaries["naive"].embedding_dim == 256


def test_tables_have_one_frame_per_history_record(models):
    frames = set(range(len(models["naive"].history())))
    projections, spectra = jepa.tabulate_projections(models["naive"]), jepa.tabulate_spectra(models)
    histories = jepa.tabulate_histories(models)
    assert set(projections["frame"]) == set(spectra["frame"]) == set(histories["frame"]) == frames
    assert set(projections["label"]) == set(models["naive"].card.labels)
    final_stds = spectra[(spectra["method"] == "vicreg") & (spectra["frame"] == max(frames))]["std"]
    expected = models["vicreg"].history()[-1]["spread"]
    assert np.linalg.norm(final_stds) == pytest.approx(expected, rel=0.01)


def test_a_duplicate_of_the_query_is_its_nearest_neighbor(models):
    images = np.random.default_rng(0).integers(0, 256, (5, 28, 28), np.uint8)
    images[4] = images[1]
    result = jepa.retrieve_neighbors(models["vicreg"], images, np.array([0, 1, 0, 0, 1]), 1, 2)
    assert result.neighbor_indices[0] == 4 and 1 not in result.neighbor_indices
    assert result.same_class_count == 1 and result.max_distance > 0


def test_the_best_model_is_compared_with_the_best_baseline():
    probes = pd.DataFrame({"features": ["pixels", "random", "a", "b"], "accuracy": [8, 9, 5, 7]})
    result = jepa.compare_probes(probes, {"a", "b"})
    assert (result.best_model, result.best_baseline, result.gain) == ("b", "random", -2)
