"""The `sample` entry point that the families share."""

from typing import NamedTuple

from torch import Tensor

from zoo.artifacts.card import Entry

from ..recipe_2d import POINTS_SPEC, create_gaussian_spec


class SampleOutput(NamedTuple):
    points: Tensor


def create_sample_entry(noise_dim: int) -> Entry:
    """Describe an entry point that maps standard normal noise (N, `noise_dim`) to points (N, 2)."""
    return Entry(
        "sample",
        "Maps noise to points.",
        (create_gaussian_spec("noise", noise_dim),),
        (POINTS_SPEC,),
        tolerance=1e-3,
        min_match_fraction=1.0,
    )
