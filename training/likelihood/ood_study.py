"""Out-of-distribution (OOD) detection by the likelihood, and by the scores that correct it."""

from collections.abc import Iterator

import numpy as np

from zoo.analysis.ood import (
    BASELINE_SCORERS,
    BLANK,
    FLIPPED,
    LIKELIHOOD,
    NOISE,
    OOD_SCORERS,
    SAMPLES,
    Scores,
    compute_auroc,
)
from zoo.array_types import Pixels
from zoo.tasks import ImageDensity, PixelCNN

from ..data.images import FASHION_MNIST, MNIST, ImageDataset
from ..data.store import DatasetStore
from ..reporting.study import Study, StudyContext, Table

type TableRow = dict[str, object]

# The suffix of a model's name, with its in-distribution and its OOD data set.
DATASET_PAIRS = {"fashion": (FASHION_MNIST, MNIST), "mnist": (MNIST, FASHION_MNIST)}
MODEL_PREFIXES = "pixelcnn-gated", "flow"
FLIPPED_IMAGE_COUNT = 1000
GENERATED_IMAGE_COUNT = 250  # of uniform noise, and of the model's samples
BREAKDOWN_IMAGE_COUNT = 250  # whose bits are split into foreground and background
MAX_STORED_SCORES = 1000  # for each kind of image


def _load_image_sets(
    in_distribution: ImageDataset, ood: ImageDataset, store: DatasetStore
) -> dict[str, Pixels]:
    """Return each kind of image. Test splits are shuffled, so any prefix is a random sample."""
    rng = np.random.default_rng(0)
    test_splits = {
        dataset.credit.name: rng.permutation(dataset.load_test_split(store)[0])
        for dataset in (in_distribution, ood)
    }
    subset = test_splits[in_distribution.credit.name][:FLIPPED_IMAGE_COUNT]
    return test_splits | {
        FLIPPED: subset[:, ::-1],
        BLANK: np.zeros_like(subset[:1]),
        NOISE: rng.integers(0, 256, subset[:GENERATED_IMAGE_COUNT].shape, np.uint8),
    }


def _compute_scores(model: ImageDensity, images: Pixels) -> dict[str, Scores]:
    """Return every OOD score that `model` supports, by name."""
    if not isinstance(model, PixelCNN):
        return {LIKELIHOOD: model.bits_per_dim(images)}
    features, reference = model.compute_ood_features(images), model.ood_detector.reference
    return (
        {LIKELIHOOD: features.bits}
        | {name: scorer(features, reference) for name, scorer in OOD_SCORERS.items()}
        | {name: scorer(images) for name, scorer in BASELINE_SCORERS.items()}
    )


def _compute_auroc_rows(
    scores_by_kind: dict[str, dict[str, Scores]], in_distribution_kind: str
) -> Iterator[TableRow]:
    for kind, scores in scores_by_kind.items():
        if kind in (in_distribution_kind, SAMPLES):
            continue
        for name, ood_scores in scores.items():
            auroc = compute_auroc(scores_by_kind[in_distribution_kind][name], ood_scores)
            if name in BASELINE_SCORERS:  # a baseline has no preferred sign
                auroc = max(auroc, 1 - auroc)
            yield {"strangers": kind, "score": name, "auroc": auroc}


def _compute_breakdown_rows(model: PixelCNN, images: Pixels) -> Iterator[TableRow]:
    """Split the bits/dim of `images` into the background's and the foreground's contribution."""
    bits = model.pixel_bits(images)
    for region, mask in (("black", images == 0), ("inked", images > 0)):
        yield {"pixels": region, "share": mask.mean(), "bits": (bits * mask).mean()}


def compute_ood_tables(context: StudyContext) -> dict[str, Table]:
    """Return the AUROC of each score, the scores of single images, and the bits by region."""
    auroc_rows: list[TableRow] = []
    image_rows: list[TableRow] = []
    breakdown_rows: list[TableRow] = []
    for suffix, (in_distribution, ood) in DATASET_PAIRS.items():
        dataset_names = in_distribution.credit.name, ood.credit.name
        for model_name in (f"{prefix}-{suffix}" for prefix in MODEL_PREFIXES):
            model = context.load_model(model_name, ImageDensity)
            image_sets = _load_image_sets(in_distribution, ood, context.store)
            image_sets[SAMPLES] = model.sample(len(image_sets[NOISE]), seed=0)
            scores = {kind: _compute_scores(model, images) for kind, images in image_sets.items()}
            auroc_rows += [
                {"model": model_name, **row}
                for row in _compute_auroc_rows(scores, in_distribution.credit.name)
            ]
            image_rows += [
                {"model": model_name, "images": kind, **dict(zip(scores[kind], row, strict=True))}
                for kind in (*dataset_names, BLANK, SAMPLES)
                for row in np.stack(list(scores[kind].values()), 1)[:MAX_STORED_SCORES]
            ]
            if isinstance(model, PixelCNN):
                breakdown_rows += [
                    {"model": model_name, "images": kind, **row}
                    for kind in dataset_names
                    for row in _compute_breakdown_rows(
                        model, image_sets[kind][:BREAKDOWN_IMAGE_COUNT]
                    )
                ]
    return {"auroc": auroc_rows, "images": image_rows, "costs": breakdown_rows}


STUDY = Study(
    "strangers",
    "AUROC of each whole test set against the other test set, against "
    f"{FLIPPED_IMAGE_COUNT:,} of its own images flipped vertically, one black image, and "
    f"{GENERATED_IMAGE_COUNT} images of uniform noise. Each of the two baselines uses the sign "
    f"that gives the higher AUROC. The charts show {MAX_STORED_SCORES:,} random images of each "
    "test set.",
    compute_ood_tables,
    model_names=[f"{prefix}-{suffix}" for suffix in DATASET_PAIRS for prefix in MODEL_PREFIXES],
    data_loaders=[MNIST.load_test_split, FASHION_MNIST.load_test_split],
)
