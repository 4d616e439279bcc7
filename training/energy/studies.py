"""Studies across the energy-based models."""

import numpy as np
import torch

from zoo.analysis.landscape import EPSILON, EVALUATION_SEEDS, FLAT_GAP, HEALTHY_ERROR_RATE
from zoo.array_types import Floats, Pixels
from zoo.tasks import Embedder, EnergyModel, Hopfield

from ..data.images import FASHION_MNIST
from ..engine import Run, seed_global_rng
from ..reporting.study import Study, StudyContext, Table
from . import negative_sampling
from .jepa.linear_probe import PROBE_PROTOCOL, evaluate_linear_probe, flatten_pixels
from .recipes import GRID_RECIPES, JEPA_RECIPES, SAMPLING_RECIPES

PATTERN_COUNTS = range(8, 101, 4)
CUE_FLIP_FRACTION = 0.1
CUES_PER_TRIAL = 4
CAPACITY_TRIALS = 10


def measure_collapse(context: StudyContext) -> dict[str, Table]:
    """Retrain each configuration with its shipped settings, once per evaluation seed."""
    seeds = EVALUATION_SEEDS[:1] if context.is_smoke_test else EVALUATION_SEEDS
    rows = []
    for base_recipe in (*GRID_RECIPES, *SAMPLING_RECIPES):
        card = context.load_model(base_recipe.name, EnergyModel).card
        shipped_recipe = base_recipe.with_settings(**card.training.settings)
        for seed in seeds:
            recipe = shipped_recipe.with_settings(seed=seed, reports=1)
            run = Run(recipe, recipe.load_data(context.store)).train_to_end()
            metrics = recipe.evaluate_collapse(run.network)
            first_record, last_record = run.records[0], run.records[-1]
            rows.append(
                {
                    "model": recipe.name,
                    "architecture": recipe.settings.architecture,
                    "loss": recipe.settings.loss,
                    "seed": seed,
                    "verdict": metrics.status,
                    "gap": metrics.gap,
                    "error_rate": metrics.error_rate,
                    "first_loss": first_record["validation_loss"],
                    "last_loss": last_record["validation_loss"],
                    "floor_share": last_record["floor_share"],
                    "push_on_mistakes": last_record["push_on_mistakes"],
                }
            )
    return {"runs": rows}


def measure_linear_probes(context: StudyContext) -> dict[str, Table]:
    """Compare the JEPA encoders with two baselines: raw pixels and an untrained encoder."""
    cards = [context.load_model(recipe.name, Embedder).card for recipe in JEPA_RECIPES]
    recipe = JEPA_RECIPES[0].with_settings(**cards[0].training.settings)
    with seed_global_rng(recipe.settings.seed):
        untrained_encoder = recipe.build_network().encoder.eval()

    @torch.no_grad()
    def embed_untrained(images: Pixels) -> Floats:
        batches = torch.from_numpy(images).split(256)
        return torch.cat([untrained_encoder(batch) for batch in batches]).numpy()

    accuracies = {
        "raw pixels": evaluate_linear_probe(flatten_pixels, context.store),
        "untrained encoder": evaluate_linear_probe(embed_untrained, context.store),
        **{card.name: card.get_metric("Probe accuracy").value for card in cards},
    }
    return {"probes": [{"features": name, "accuracy": value} for name, value in accuracies.items()]}


def measure_hopfield_capacity(context: StudyContext) -> dict[str, Table]:
    """Measure the recall accuracy as random patterns are added to the stored ones."""
    model = context.load_model("hopfield", Hopfield)
    rows = []
    for pattern_count in PATTERN_COUNTS[:2] if context.is_smoke_test else PATTERN_COUNTS:
        for seed in range(CAPACITY_TRIALS):
            extra_patterns = model.random_patterns(pattern_count - len(model.patterns), seed=seed)
            targets = extra_patterns[:CUES_PER_TRIAL]
            cues = model.damage(targets, CUE_FLIP_FRACTION, seed=CAPACITY_TRIALS + seed)
            states, _ = model.recall(
                cues, extra=extra_patterns, sweeps=8, seed=2 * CAPACITY_TRIALS + seed
            )
            accuracy = 100 * float(np.mean(states[:, -1] == targets))
            rows.append({"stored": pattern_count, "seed": seed, "units_right": accuracy})
    return {"recall": rows}


STUDIES = [
    Study(
        "collapse-verdicts",
        f"Seeds {EVALUATION_SEEDS[0]} to {EVALUATION_SEEDS[-1]}, with the same hyperparameters "
        f"for every configuration. A negative is more than {EPSILON} from a correct y. Collapsed: "
        f"the mean energies of negatives and positives differ by less than {FLAT_GAP}. Healthy: "
        f"negatives are higher than that, and the inference error is at most "
        f"{HEALTHY_ERROR_RATE:.0%}. Stalled: all other runs.",
        measure_collapse,
        model_names=[recipe.name for recipe in (*GRID_RECIPES, *SAMPLING_RECIPES)],
    ),
    negative_sampling.STUDY,
    Study(
        "jepa-probes",
        f"{PROBE_PROTOCOL} Accuracy on the Fashion-MNIST test set.",
        measure_linear_probes,
        model_names=[recipe.name for recipe in JEPA_RECIPES],
        data_loaders=[FASHION_MNIST.load_test_split],
    ),
    Study(
        "hopfield-capacity",
        f"Random patterns are stored in addition to the four shapes. In each of {CAPACITY_TRIALS} "
        f"trials, {CUES_PER_TRIAL} of them are recalled from cues with {CUE_FLIP_FRACTION:.0%} of "
        "their units flipped.",
        measure_hopfield_capacity,
        model_names=["hopfield"],
    ),
]
