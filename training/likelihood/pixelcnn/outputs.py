"""Outputs of the PixelCNN entry points. The field names are public: TorchScript returns them."""

from typing import NamedTuple

from torch import Tensor


class ScoreOutput(NamedTuple):
    log_prob: Tensor
    pixel_log_probs: Tensor


class SampleOutput(NamedTuple):
    images: Tensor
    log_prob: Tensor


class PredictOutput(NamedTuple):
    log_probs: Tensor


class OODFeaturesOutput(NamedTuple):
    log_prob: Tensor
    background_log_prob: Tensor
    expected_log_prob: Tensor
