"""Context vectors and attention alignments."""

import numpy as np
import pytest

import zoo
from zoo.analysis.translation.representations import (
    compute_alignment,
    count_reorderings,
    project_context_vectors,
)


def test_context_vector_neighbors_are_sorted_by_distance():
    sentences = ["The dog sleeps.", "Why did nobody buy tickets?", "The dog is sleeping."]
    result = project_context_vectors(zoo.load("seq2seq-reversed"), sentences)
    assert result.vectors.shape == (3, 1024)
    assert [sentence for sentence, _ in result.neighbors] == [sentences[2], sentences[1]]
    # Three points span a plane, so the projection preserves their distances.
    assert result.explained_variance == pytest.approx(1)
    projected_distance = np.linalg.norm(result.projection[2] - result.projection[0])
    assert result.neighbors[0][1] == pytest.approx(projected_distance)


@pytest.mark.parametrize(
    ("alignment", "expected"), [([0, 1, 1], 0), ([0, 2, 1], 1), ([2, 1, 0], 2)]
)
def test_reorderings_are_backward_moves_and_ignore_eos(alignment, expected):
    weights = 0.3 * np.eye(4, dtype=np.float32)[alignment]
    weights[:, -1] = 0.7
    assert count_reorderings(weights) == expected


def test_alignment_defaults_to_the_best_hypothesis_and_rejects_an_empty_translation():
    model, source = zoo.load("seq2seq-attention"), "I have a red car."
    assert " ".join(compute_alignment(model, source).attention.target) == model.translate(source)
    assert compute_alignment(model, source, "Une voiture").attention.target == ["Une", "voiture"]
    with pytest.raises(zoo.InputError, match="no words"):
        compute_alignment(model, source, "\u200b")
