"""Studies of depth that export no weights. Table and column names are a stored format."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product

from msgspec.structs import asdict
from torch import Tensor

from zoo.networks.depth.resnet import CifarResNet, ResNetConfig
from zoo.tasks import Classifier

from ..data.images import CIFAR10
from ..engine import EvalRecord, seed_global_rng
from ..reporting.study import Study, StudyContext
from . import thousand_layers
from .char_transformer import CharTransformerRecipe, CharTransformerSettings, compute_unigram_bits
from .eager import load_network
from .loss_surface import compute_loss_surface
from .probes import PERTURBATION_STDS, collect_layer_statistics, compute_gradient_cosine_similarity
from .recipes import DepthRecipe
from .settings import DepthSettings

BOOLEANS = (False, True)
INITIALIZATION_DEPTHS = (20, 32, 56, 110, 302, 1202)
LAYER_STATISTICS = ("signal", "signal_gradient", "weight_gradient")
SURFACE_MODEL_NAMES = "plain-56", "resnet-56"
SURFACE_EXTENT, SURFACE_RESOLUTION, SURFACE_IMAGE_COUNT = 0.5, 25, 256
ONE_EPOCH_SETTINGS = DepthSettings(
    depth=32, residual=True, epochs=1, learning_rate=0.02, small_crop_share=1, reports=10
)
VERY_DEEP_RECIPES = [
    DepthRecipe("very-deep", DepthSettings(depth=110, residual=residual), CIFAR10)
    for residual in BOOLEANS
]

type Row = dict[str, object]
type Tables = dict[str, list[Row]]


class ShortRunRecipe(DepthRecipe):
    eval_sample_count = final_eval_sample_count = 1000


class ClippedShortRunRecipe(ShortRunRecipe):
    max_grad_norm = 1.0


def _append_probe_rows(tables: Tables, key: Row, statistics: Mapping[str, Tensor]) -> None:
    """Append `statistics` to the tables "layers" and "agreement", under the columns of `key`."""
    layer_values = zip(*(statistics[name].tolist() for name in LAYER_STATISTICS), strict=True)
    for layer, values in enumerate(layer_values, 1):
        row = dict(zip(LAYER_STATISTICS, values, strict=True))
        tables["layers"].append(key | {"layer": layer} | row)
    cosines = statistics["gradient_agreement"].tolist()
    for noise_std, cosine in zip(PERTURBATION_STDS, cosines, strict=True):
        tables["agreement"].append(key | {"nudge": noise_std, "cosine": cosine})


def _select_scalars(record: EvalRecord) -> Row:
    return {name: value for name, value in record.items() if not isinstance(value, Tensor)}


def measure_batch_norm_ablation(context: StudyContext) -> Tables:
    tables: Tables = defaultdict(list)
    for residual, batch_norm in product(BOOLEANS, BOOLEANS):
        key: Row = {"residual": residual, "batch_norm": batch_norm}
        recipe_class = ShortRunRecipe if batch_norm else ClippedShortRunRecipe
        recipe = recipe_class("short-run", ONE_EPOCH_SETTINGS, CIFAR10).with_settings(**key)
        for record in context.train_recipe(recipe).records:
            tables["history"].append(key | _select_scalars(record))
            tensors = {name: value for name, value in record.items() if isinstance(value, Tensor)}
            _append_probe_rows(tables, key | {"epoch": record["epoch"]}, tensors)
    return tables


def measure_very_deep_pair(context: StudyContext) -> Tables:
    tables: Tables = defaultdict(list)
    for full_recipe in VERY_DEEP_RECIPES:
        recipe = full_recipe.with_smoke_test_settings() if context.is_smoke_test else full_recipe
        run = context.train_recipe(recipe)
        key: Row = {"depth": recipe.settings.depth, "residual": recipe.settings.residual}
        tables["runs"].append(asdict(recipe.settings))
        tables["history"] += [key | _select_scalars(record) for record in run.records]
    return tables


def measure_gradients_at_initialization(context: StudyContext) -> Tables:
    images, labels = (column[:8] for column in CIFAR10.load_train_data(context.store, 0).train)
    batch = images[:, 8:24, 8:24], labels
    tables: Tables = defaultdict(list)
    depths = INITIALIZATION_DEPTHS[:2] if context.is_smoke_test else INITIALIZATION_DEPTHS
    for depth, residual, batch_norm in product(depths, BOOLEANS, BOOLEANS):
        with seed_global_rng(0):
            config = ResNetConfig(depth, residual, batch_norm)
            network = CifarResNet(config, len(CIFAR10.labels)).double()
        statistics = collect_layer_statistics(network, *batch)
        statistics["gradient_agreement"] = compute_gradient_cosine_similarity(network, *batch)
        key: Row = {"depth": depth, "residual": residual, "batch_norm": batch_norm}
        _append_probe_rows(tables, key, statistics)
    return tables


def measure_loss_surfaces(context: StudyContext) -> Tables:
    train = CIFAR10.load_train_data(context.store, 0).train
    images, labels = (column[:SURFACE_IMAGE_COUNT] for column in train)
    resolution = 3 if context.is_smoke_test else SURFACE_RESOLUTION
    offsets = [SURFACE_EXTENT * (2 * index / (resolution - 1) - 1) for index in range(resolution)]
    rows: list[Row] = []
    for name in SURFACE_MODEL_NAMES:
        network = load_network(context.load_model(name, Classifier))
        surface = compute_loss_surface(network, images, labels, offsets)
        rows += [{"model": name, **point} for point in surface]
    return {"surfaces": rows}


def measure_transformer_skip_connections(context: StudyContext) -> Tables:
    history: list[Row] = []
    for depth, residual in product((2, 24), BOOLEANS):
        settings = CharTransformerSettings(depth=depth, residual=residual)
        run = context.train_recipe(CharTransformerRecipe("skips", settings))
        key: Row = {"depth": depth, "residual": residual}
        history += [key | _select_scalars(record) for record in run.records]
    return {"history": history, "counts": [{"bits": compute_unigram_bits(run.data)}]}


STUDIES = [
    Study(
        "very-deep",
        "A plain and a residual network of 110 layers train with the recipe of the bundled models, "
        "from one seed. Their final errors are measured in PyTorch, on the whole test set and on "
        "10,000 training images.",
        measure_very_deep_pair,
    ),
    thousand_layers.STUDY,
    Study(
        "without-batch-norm",
        "Plain and residual networks of 32 layers, with and without batch normalization, train for "
        "one epoch on 24 x 24 crops at a learning rate of 0.02. Without normalization the gradient "
        "norm is clipped to 1, or training fails for both. Gradients are measured on 32 training "
        "images, from one seed.",
        measure_batch_norm_ablation,
    ),
    Study(
        "at-the-start",
        "Untrained networks with He initialization and one seed, in float64, on the central "
        "16 x 16 pixels of 8 training images.",
        measure_gradients_at_initialization,
    ),
    Study(
        "loss-surfaces",
        f"Cross-entropy on {SURFACE_IMAGE_COUNT} training images, along two random "
        "filter-normalized directions. Biases and normalization statistics stay fixed.",
        measure_loss_surfaces,
        model_names=SURFACE_MODEL_NAMES,
    ),
    Study(
        "transformer-skips",
        "Character-level Transformers of width 64 train on Tatoeba's English for 800 steps with "
        "Adam, from one seed, and are evaluated on validation text.",
        measure_transformer_skip_connections,
    ),
]
