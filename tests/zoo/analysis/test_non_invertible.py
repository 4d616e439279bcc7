import numpy as np

from zoo.analysis.non_invertible import NON_INVERTIBLE_MAPS, estimate_preimage


def test_relu_preimage_recovers_only_positive_coordinates():
    points = np.array([[1.0, 2.0], [-1.0, 2.0], [-3.0, 5.0]])
    outputs = NON_INVERTIBLE_MAPS["a ReLU"](points)
    assert estimate_preimage(points, outputs).tolist() == [[1, 2], [-2, 2], [-2, 5]]
