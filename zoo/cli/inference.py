"""The `classify`, `score`, `sample` and `translate` subcommands."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import numpy as np

from ..analysis.ood import describe_verdict
from ..array_types import Floats, Pixels
from ..artifacts.outputs import claim_output
from ..errors import InputError
from ..imagenet import DEFAULT_RESNET
from ..io.images import read_image
from ..io.text import decode_text
from ..model import Model
from ..names import create_unknown_name_error
from ..runtime.rng import create_rng
from ..runtime.validation import MAX_SAMPLES, validate_integer
from ..tasks import Classifier, ImageDensity, ImageGenerator, PixelCNN, TarFlow, Translator
from ..text.segmentation import split_lines
from .console import encode_result, print_error, print_note, print_result, track_progress
from .files import claim_image_output, expand_image_arguments, resolve_image_source, write_images
from .loading import load_selected_model

NO_VERDICT = "no verdict (an earlier release exported this model: train it again)"

ResultRow = dict[str, object]  # one object of the --json output


def run_classify(options: Namespace) -> int:
    model = load_selected_model(options, Classifier, "classify")
    labels = model.card.labels
    top_count = validate_integer("--top", 1 if options.top is None else options.top, 1, 2**31)

    def describe_prediction(probabilities: Floats) -> ResultRow:
        ranking: list[ResultRow] = [
            {"label": labels[index], "probability": float(probabilities[index])}
            for index in np.argsort(-probabilities, kind="stable")[:top_count]
        ]
        row = ranking[0] | {"probabilities": dict(zip(labels, probabilities.tolist(), strict=True))}
        return row | {"top": ranking} if options.top else row

    image_count = 0

    def classify_batch(images: Pixels) -> list[ResultRow]:
        nonlocal image_count
        image_count += len(images)
        return list(map(describe_prediction, model.predict(images)))

    line_template = "{label}\t{probability:.1%}" + "".join(
        f"\t{{top[{rank}][label]}}\t{{top[{rank}][probability]:.1%}}"
        for rank in range(1, min(top_count, len(labels)))
    )
    status = _process_images(options, model, classify_batch, line_template)
    if image_count and (notice := model.class_notice):
        print_note(
            f"note: {notice} For 1,000 classes, run "
            f"`landmark-zoo import {DEFAULT_RESNET.repository}`, and add "
            f"`-m {DEFAULT_RESNET.model_name}`."
        )
    return status


def run_score(options: Namespace) -> int:
    if options.source is not None:
        return _score_translations(options)
    return _score_novelty(options) if options.novelty else _score_likelihood(options)


def run_sample(options: Namespace) -> int:
    with claim_image_output(options) as output:
        write_images(options, output, _sample_images(options))
    return 0


def run_translate(options: Namespace) -> int:
    if options.output_path is None:
        print_result(options, *_translate_input(options))
        return 0
    input_paths = [options.file] if options.file else []
    with claim_output(options.output_path, force=options.force, input_paths=input_paths) as output:
        output.write_bytes(encode_result(options, *_translate_input(options)))
    return 0


def _sample_images(options: Namespace) -> Pixels:
    model = load_selected_model(options, ImageGenerator, "sample")
    sample_count = validate_integer("-n", options.n, 1, MAX_SAMPLES)
    sample_batch: Callable[..., Pixels] = model.sample
    if options.label is not None:
        labels = model.card.labels
        if not isinstance(model, PixelCNN | TarFlow) or options.label not in labels:
            raise create_unknown_name_error(f"class of {options.model}", options.label, labels)
        sample_batch = partial(model.sample, label=labels.index(options.label))
    if options.guidance is not None:
        if not isinstance(model, TarFlow):
            raise InputError(f"--guidance needs a TarFlow, and {options.model} is not one.")
        sample_batch = partial(sample_batch, guidance=options.guidance)
    rng = create_rng(options.seed)
    batch_sizes = [
        min(model.max_batch_size, sample_count - start)
        for start in range(0, sample_count, model.max_batch_size)
    ]
    batches = [
        sample_batch(batch_size, seed=rng, temperature=options.temperature)
        for batch_size in track_progress(batch_sizes, "batch")
    ]
    return np.concatenate(batches)


def _translate_input(options: Namespace) -> tuple[list[ResultRow], list[str]]:
    model = load_selected_model(options, Translator, "translate")
    lines = options.text or split_lines(
        decode_text(
            options.file.read_bytes() if options.file else sys.stdin.buffer.read(), options.encoding
        )
    )
    progress = partial(track_progress, unit="batch")
    if options.text or options.line_by_line or not lines:
        translations = model.translate_lines(lines, options.beam, progress)
    else:
        translations = model.translate("\n".join(lines), options.beam, progress).split("\n")
    rows: list[ResultRow] = [
        {"source": line, "translation": translation}
        for line, translation in zip(lines, translations, strict=True)
    ]
    return rows, translations


def _score_translations(options: Namespace) -> int:
    model = load_selected_model(options, Translator, "score translations")
    log_probs = model.score(options.source, options.inputs)
    rows = [
        {"text": text, "log_prob": float(log_prob)}
        for text, log_prob in zip(options.inputs, log_probs, strict=True)
    ]
    print_result(options, rows, ("{log_prob:.2f}\t{text}".format(**row) for row in rows))
    return 0


def _score_likelihood(options: Namespace) -> int:
    model = load_selected_model(options, ImageDensity, "score images")

    def score_batch(images: Pixels) -> list[ResultRow]:
        return [{"bits_per_dim": float(bits)} for bits in model.bits_per_dim(images)]

    return _process_images(options, model, score_batch, "{bits_per_dim:.3f} bits/dim")


def _score_novelty(options: Namespace) -> int:
    model = load_selected_model(options, PixelCNN, "score novelty")

    def score_batch(images: Pixels) -> list[ResultRow]:
        rows: list[ResultRow] = [{"novelty": float(score)} for score in model.novelty(images)]
        if not model.ood_detector.typical_regions:
            return [row | {"is_outlier": None, "verdict": NO_VERDICT} for row in rows]
        return [
            row | {"is_outlier": is_outlier, "verdict": describe_verdict(is_outlier)}
            for row, is_outlier in zip(rows, model.is_outlier(images).tolist(), strict=True)
        ]

    return _process_images(options, model, score_batch, "{novelty:.2f} novelty\t{verdict}")


def _process_images(
    options: Namespace,
    model: Model,
    process_batch: Callable[[Pixels], list[ResultRow]],
    line_template: str,
) -> int:
    """Print one result for each input image. An unreadable file is reported and skipped."""
    file_names = expand_image_arguments(options.inputs)
    rows: list[ResultRow] = []
    for start in track_progress(range(0, len(file_names), model.max_batch_size), "batch"):
        readable_names, images = [], []
        for file_name in file_names[start : start + model.max_batch_size]:
            try:
                images.append(read_image(resolve_image_source(file_name), like=model))
                readable_names.append(file_name)
            except InputError as error:
                print_error(error)
        if images:
            results = process_batch(np.concatenate(images))
            rows += [
                {"file": file_name, **result}
                for file_name, result in zip(readable_names, results, strict=True)
            ]
    print_result(options, rows, (f"{row['file']}\t{line_template.format(**row)}" for row in rows))
    return int(len(rows) < len(file_names))
