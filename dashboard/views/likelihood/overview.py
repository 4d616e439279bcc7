"""The home page's tile for the likelihood topic."""

from dataclasses import replace

from zoo.io.grid import make_grid
from zoo.tasks import PixelCNN

from ... import charts, model_cache
from ...caching import call_cached
from ...view import Tile
from .image_models import GATED_MNIST, compare_with_published


def create_tile() -> Tile:
    model = model_cache.load_model(GATED_MNIST, PixelCNN)
    samples = call_cached(model.sample, 9, seed=0, label=list(range(1, 10)))
    [comparison] = compare_with_published(model.card)
    return Tile(
        charts.create_image(make_grid(samples, 3), zoom=3),
        "A model of image probability can sample digits, here 1 to 9.",
        replace(comparison, metric="Bits per dimension on MNIST"),
    )
