"""The models, colors, controls and mathematics that the depth views share."""

from collections.abc import Mapping

from zoo import Card
from zoo.analysis.depth.architectures import (
    ARCHITECTURES,
    PLAIN,
    RESIDUAL,
    group_into_pairs,
    select_cifar10_cards,
)

from ... import controls, model_cache, palette

ARCHITECTURE_COLORS = {PLAIN: palette.NEGATIVE, RESIDUAL: palette.POSITIVE}
DEFAULT_DEPTH = 56
BLOCK_CODE = "zoo/networks/depth/resnet.py::BasicBlock.forward"
BLOCK_MATHEMATICS = r"""
A plain block computes $y = F(x)$, and a residual block $y = F(x) + x$. The skip connection has no
parameters. To represent the identity, a plain block must learn it through two convolutions, while a
residual block only has to keep $F$ near zero.
"""


def list_cifar10_cards(required_file: str = "") -> list[Card]:
    """Return the CIFAR-10 classifiers that have `required_file`, shallowest first."""
    return select_cifar10_cards(model_cache.list_cards("classification", required_file).values())


def render_pair_selectbox(required_file: str) -> tuple[int, dict[str, Card]]:
    """Return the selected depth, and its cards that have `required_file`, by architecture."""
    pairs = group_into_pairs(list_cifar10_cards(required_file))
    options = [str(depth) for depth in pairs]
    depth = int(controls.render_selectbox("Layers", "depth", options, str(DEFAULT_DEPTH)))
    return depth, pairs[depth]


def describe_missing_counterpart(pair: Mapping[str, Card]) -> str:
    """Return a sentence to append if `pair` lacks an architecture, or else an empty string."""
    missing = [name.lower() for name in ARCHITECTURES if name not in pair]
    return f" The zoo has no {missing[0]} counterpart that this view can use." if missing else ""
