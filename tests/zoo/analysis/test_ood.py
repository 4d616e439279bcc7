import numpy as np

from zoo.analysis.ood import compute_auroc


def test_auroc_counts_a_tie_as_one_half():
    assert compute_auroc(np.array([1, 2]), np.array([2, 3])) == 7 / 8
