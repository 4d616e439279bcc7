"""A small picture of what a model does, computed by running the model."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

import zoo
from zoo import Model, tasks
from zoo.analysis.energy.jepa import tabulate_projections
from zoo.analysis.energy.surfaces import compute_relative_surface, evaluate_on_grid
from zoo.array_types import Pixels, Points
from zoo.io.grid import make_grid
from zoo.shapes import DOMAIN_LIMIT, make_grid_points

from ... import charts, palette
from ...example_images import list_example_paths, load_examples
from ..energy.heatmaps import compute_color_levels

IMAGE_SIZE = 96
POINT_COUNT = 500
SENTENCE = "The cat is sleeping in the garden."


class Thumbnail(NamedTuple):
    """The data URL of an image, which can be empty, and plain text that says what it shows."""

    url: str
    caption: str


def create_thumbnail(model: Model) -> Thumbnail:
    """Run `model` on a fixed input. A model of an unknown task gets its summary."""
    match model:
        case tasks.Translator():
            return Thumbnail("", f"{SENTENCE}\n→ {model.translate(SENTENCE)}")
        case tasks.Classifier():
            paths = list(list_example_paths("photo").values())
            path = paths[zlib.crc32(model.card.name.encode()) % len(paths)]  # varies the tiles
            images = zoo.read_image(path, like=model)
            probabilities = model.predict(images)[0]
            label = model.card.labels[probabilities.argmax()]
            return _encode(images[0], f"“{label}”, {probabilities.max():.0%}")
        case tasks.Codec():
            images = load_examples("digit", model)[:4]
            caption = f"{images.size:,} bytes → {len(model.compress(images)):,}"
            return _encode(make_grid(images, 2), caption)
        case tasks.ImageGenerator():
            return _encode(make_grid(model.sample(4, seed=0), 2), "Samples")
        case tasks.BoltzmannMachine():
            probabilities, _ = model.chain(load_examples("digit", model)[:4], 20, seed=0)
            return _encode(make_grid(255 * probabilities[:, -1], 2), "Gibbs samples")
        case tasks.Hopfield():
            cues = model.damage(model.patterns[:2], 0.25, seed=0)
            patterns = model.recall(cues, seed=0)[0][:, [0, -1]] > 0
            size = round(cues.shape[1] ** 0.5)
            return _encode(make_grid(255 * patterns.reshape(-1, size, size), 2), "Cue → recall")
        case tasks.Embedder():
            table = tabulate_projections(model)
            table = table[table["frame"] == table["frame"].max()]
            colors = [palette.CLASSES[model.card.labels.index(label)] for label in table["label"]]
            return _encode(_draw_points(table[["x", "y"]].to_numpy(), colors), "Embeddings")
        case tasks.Flow2D() | tasks.GAN2D() | tasks.ODE2D():
            points = model.sample(POINT_COUNT, seed=0) / DOMAIN_LIMIT
            return _encode(_draw_points(points, [palette.MODEL] * POINT_COUNT), "Samples")
        case tasks.Energy2D():
            energies = model.energy(make_grid_points(IMAGE_SIZE)).reshape(IMAGE_SIZE, IMAGE_SIZE)
            surface = energies[::-1].T - energies.min()
            return _encode(charts.apply_colormap(compute_color_levels(surface)), "Energy")
        case tasks.EnergyModel():
            surface = compute_relative_surface(model, x_stride=2, y_stride=2)
        case _ if model.card.task == "latent-energy":
            surface = evaluate_on_grid(model, "minimum", beta=1.0)
        case _ if model.card.task == "autoencoder-energy":
            surface = evaluate_on_grid(model, "energies")[:, :, 0]
        case _:
            return Thumbnail("", model.card.summary)
    return _encode(charts.apply_colormap(compute_color_levels(surface)), "Energy")


def create_mosaic(models: Sequence[tasks.EnergyModel], column_count: int) -> Thumbnail:
    """Tile the energy surfaces of `models`."""
    surfaces = (compute_relative_surface(model, x_stride=6, y_stride=4) for model in models)
    images = [charts.apply_colormap(compute_color_levels(surface)) for surface in surfaces]
    return _encode(make_grid(np.stack(images), column_count), f"{len(models)} models")


def _encode(pixels: Pixels, caption: str) -> Thumbnail:
    return Thumbnail(charts.encode_png_url(pixels), caption)


def _draw_points(points: Points, colors: Sequence[str]) -> Pixels:
    """Draw `points` (N, 2), whose visible range is -1 to 1, with y up."""
    image = Image.new("RGB", (IMAGE_SIZE, IMAGE_SIZE), ImageColor.getrgb(palette.ENERGY_RAMP[-1]))
    draw = ImageDraw.Draw(image)
    for (x, y), color in zip(points.tolist(), colors, strict=True):
        draw.circle((IMAGE_SIZE * (1 + x) / 2, IMAGE_SIZE * (1 - y) / 2), 1, fill=color)
    return np.asarray(image)
