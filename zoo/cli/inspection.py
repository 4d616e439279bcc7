"""The `list`, `info` and `verify` subcommands."""

from argparse import Namespace
from collections.abc import Iterator

from msgspec import to_builtins

from ..artifacts.card import Card
from ..errors import ZooError
from ..names import expand_patterns
from ..registry import list_models, load, read_card
from ..runtime.parity import check_golden_outputs
from .console import print_error, print_result, track_progress


def run_list(options: Namespace) -> int:
    names = _expand_model_patterns([options.pattern], options)
    cards = []
    for name in names:
        try:
            cards.append(read_card(name, options.zoo))
        except ZooError as error:
            print_error(error)
    name_width = max(map(len, names))
    rows = [{"name": card.name, "task": card.task, "summary": card.summary} for card in cards]
    print_result(options, rows, (f"{card.name:{name_width}}  {card.summary}" for card in cards))
    return int(len(cards) < len(names))


def run_info(options: Namespace) -> int:
    card = read_card(options.name, options.zoo)
    print_result(options, to_builtins(card), _describe_card(card))
    return 0


def run_verify(options: Namespace) -> int:
    errors: dict[str, str | None] = {}
    for name in track_progress(_expand_model_patterns(options.patterns, options), "model"):
        try:
            check_golden_outputs(load(name, options.backend, options.zoo))
            errors[name] = None
        except ZooError as error:
            errors[name] = str(error)
    rows = [{"name": name, "ok": not message, "fault": message} for name, message in errors.items()]
    print_result(options, rows, (f"{name}: {message or 'ok'}" for name, message in errors.items()))
    return int(any(errors.values()))


def _expand_model_patterns(patterns: list[str], options: Namespace) -> list[str]:
    return expand_patterns("model", patterns, list_models(root=options.zoo))


def _describe_card(card: Card) -> Iterator[str]:
    yield f"{card.name}: {card.summary}"
    yield f"{card.parameters:,} parameters, stored as {card.weight_storage}"
    yield f"Limits: {card.limits}"
    for entry in card.entries:
        yield f"\n{entry.name}: {entry.description}"
        for direction, specs in (("in ", entry.inputs), ("out", entry.outputs)):
            for spec in specs:
                signature = f"{spec.name}, {spec.dtype} {spec.shape_text}"
                yield f"  {direction} {signature}: {spec.description}"
    yield ""
    for metric in card.metrics:
        yield f"{metric.name}: {metric.text} ({metric.split}. {metric.protocol})"
    for dataset in card.data:
        yield f"Data: {dataset.name}. {dataset.credit}. Terms: {dataset.terms}"
    training = card.training
    if not training.steps:
        yield f"Imported by `{training.command}`"
        return
    yield f"Trained by `{training.command}` in {training.seconds:,.0f} s on {training.hardware}"
