"""Generating a model's README.md from its card, with the front matter of the Hugging Face Hub."""

import json
import re
from collections.abc import Iterable, Sequence

from .card import WEIGHTS_FILE, Card, TensorSpec
from .quickstart import QUICKSTARTS

# The Hub's `pipeline_tag`, by the card's task.
_PIPELINE_TAGS = {
    "classification": "image-classification",
    "translation": "translation",
    "image-flow": "unconditional-image-generation",
    "pixelcnn": "unconditional-image-generation",
    "tarflow": "unconditional-image-generation",
    "embedding": "image-feature-extraction",
}
_MAX_LISTED_LABELS = 100


def generate_readme(card: Card) -> str:
    """Return the model card as Markdown."""
    sections = [
        _format_front_matter(card),
        f"# {_escape(card.name)}",
        *_describe_model(card),
        "## Usage",
        "Run these from the parent of this directory.",
        *(
            f"### {runtime}\n\n{_format_code(language, generate(card))}"
            for runtime, (generate, language) in QUICKSTARTS.items()
        ),
        "## Entry points",
        "Each is the graph `<entry>.onnx`, and a submodule of the TorchScript archive `model.pt`.",
    ]
    if card.external_data:
        sections.append(f"The graphs read `{WEIGHTS_FILE}`, so keep it in the same directory.")
    for entry in card.entries:
        rows = [
            *(_describe_tensor("input", spec) for spec in entry.inputs),
            *(_describe_tensor("output", spec) for spec in entry.outputs),
        ]
        table = _format_table(("Kind", "Name", "Type", "Shape", "Description"), rows)
        sections += [f"### {_escape(entry.name)}", _escape(entry.description), table]
    datasets = [(dataset.name, dataset.credit, dataset.terms) for dataset in card.data]
    sections += [
        "## Training data and terms",
        "The terms of the training data apply to the weights.",
        _format_table(("Data", "Credit", "Terms"), datasets),
        "## Training",
        _format_code("sh", card.training.command),
    ]
    return "\n\n".join(sections) + "\n"


def generate_overview(card: Card) -> str:
    """Return a short form of the model card as Markdown, for a notebook."""
    entries = [(entry.name, entry.description) for entry in card.entries]
    entry_table = _format_table(("Entry point", "Description"), entries)
    return "\n\n".join([f"### {_escape(card.name)}", *_describe_model(card), entry_table])


def _describe_model(card: Card) -> list[str]:
    sections = [
        _escape(f"{card.summary} {card.parameters:,} parameters, stored as {card.weight_storage}."),
        f"**Limits.** {_escape(card.limits)}",
    ]
    if 0 < len(card.labels) <= _MAX_LISTED_LABELS:
        sections.append(f"**Labels.** {_escape(', '.join(card.labels))}")
    metrics = [(metric.name, metric.text, metric.split, metric.protocol) for metric in card.metrics]
    return [*sections, _format_table(("Metric", "Value", "Split", "Protocol"), metrics)]


def _format_front_matter(card: Card) -> str:
    fields: dict[str, object] = {
        "library_name": "landmark-zoo",
        "license": "other",
        "license_name": "training-data-terms",
        "tags": ["onnx", "torchscript", card.task],
    }
    if card.task in _PIPELINE_TAGS:
        fields["pipeline_tag"] = _PIPELINE_TAGS[card.task]
    # JSON values are valid YAML.
    return "\n".join(["---", *(f"{k}: {json.dumps(v)}" for k, v in fields.items()), "---"])


def _describe_tensor(kind: str, spec: TensorSpec) -> tuple[str, ...]:
    return kind, spec.name, spec.dtype, spec.shape_text, spec.description


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_escape(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _format_code(language: str, code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.strip()}\n{fence}"


def _escape(text: str) -> str:
    """Return `text` on one line, with Markdown and HTML syntax escaped."""
    return re.sub(r"[\\`*\[\]<>|#&$~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
