"""Renders docs/results.md from the model cards and the studies, so no figure is typed by hand."""

import zoo
from zoo.analysis.landscape import format_status_counts
from zoo.paths import PROJECT_ROOT
from zoo.shapes import SHAPES
from zoo.tasks import PixelCNN

from .markdown import format_markdown_table

RESULTS_PATH = PROJECT_ROOT / "docs" / "results.md"
INTRODUCTION = """# Results

`python -m training.results` generates this page from the model cards and the studies. Each model's
metrics were measured on its exported ONNX files. `python -m training NAME` reproduces a model or a
study. Minutes are wall-clock training time, on hardware that was shared with other runs.
"""


def render_results() -> str:
    """Return the Markdown of the whole page."""
    sections = {
        "Plain against residual": [
            _render_models("plain-*", "resnet-*"),
            _render_final_values("very-deep", "depth", "test_error", "Test error (%), by depth"),
            _render_thousand_layers(),
            _render_gradient_growth(),
            _render_final_values(
                "without-batch-norm",
                "batch_norm",
                "seen_error",
                "Training error (%), by batch norm",
            ),
            _render_final_values(
                "transformer-skips", "depth", "validation_loss", "Bits per character, by depth"
            ),
        ],
        "Exact likelihood": [_render_models("pixelcnn-*", "flow-mnist", "flow-fashion")],
        "TarFlow": [_render_models("tarflow-*")],
        "2-D flows": [_render_models(*(f"flow-{shape}" for shape in SHAPES), "flow-?af")],
        "Generative model families": [_render_models("family-*")],
        "Compression": [_render_models("codec-*"), _render_codec_baselines()],
        "Translation": [
            _render_models("seq2seq-*"),
            _render_study_tables("bottleneck", "reversal"),
            _render_study_tables("second-opinions", "ensembles", "rerankings"),
            _render_study_tables("real-input", "typing", "copying", "formats"),
        ],
        "JEPA": [_render_models("jepa-*"), _render_probe_baselines()],
        "Hopfield networks and RBMs": [_render_models("hopfield", "rbm-*")],
        "Generative classification": [_render_generative_classification()],
        "Out-of-distribution detection": [_render_ood_detection()],
        "Collapse": [_render_collapse_status()],
        "Negative sampling": [_render_negative_sampling()],
    }
    return INTRODUCTION + "".join(
        f"\n## {title}\n\n" + "\n".join(blocks) for title, blocks in sections.items()
    )


def _render_models(*patterns: str) -> str:
    """Render one row for each matching model, then the protocol of each metric."""
    cards = [zoo.read_card(name) for pattern in patterns for name in zoo.list_models(pattern)]
    metric_names = list(dict.fromkeys(metric.name for card in cards for metric in card.metrics))
    rows = []
    models_by_protocol: dict[str, list[str]] = {}
    for card in cards:
        values = {metric.name: metric.text for metric in card.metrics}
        minutes = f"{card.training.seconds / 60:.1f}"
        row = [f"`{card.name}`", f"{card.parameters:,}", card.training.epochs, minutes]
        rows.append(row + [values.get(name, "") for name in metric_names])
        for metric in card.metrics:
            protocol = f"{metric.name}: {metric.split}. {metric.protocol}"
            models_by_protocol.setdefault(protocol, []).append(card.name)
    notes = [
        protocol if len(names) == len(cards) else f"`{'`, `'.join(names)}`. {protocol}"
        for protocol, names in models_by_protocol.items()
    ]
    hardware = dict.fromkeys(card.training.hardware for card in cards)
    notes += [f"Trained on {description}." for description in hardware]
    table = format_markdown_table(["Model", "Parameters", "Epochs", "Minutes", *metric_names], rows)
    return table + "\n" + "".join(f"- {note}\n" for note in notes)


def _render_study(study_name: str, *blocks: str) -> str:
    """Render `blocks`, then the study's method."""
    return "\n".join([*blocks, f"`{study_name}`: {zoo.load_study(study_name).card.method}\n"])


def _render_study_tables(study_name: str, *table_names: str) -> str:
    study = zoo.load_study(study_name)
    frames = (study.table(name).round(2) for name in table_names)
    tables = (format_markdown_table(frame.columns, frame.to_numpy()) for frame in frames)
    return _render_study(study_name, *tables)


def _render_final_values(study_name: str, row_column: str, value_column: str, title: str) -> str:
    """Render the last `value_column` of each run's history, plain beside residual."""
    history = zoo.load_study(study_name).table("history")
    final = history.pivot_table(value_column, row_column, "residual", aggfunc="last")
    rows = final.round(2).reset_index().astype(object).to_numpy()
    return _render_study(study_name, format_markdown_table([title, "Plain", "Residual"], rows))


def _render_thousand_layers() -> str:
    study = zoo.load_study("thousand-layers")
    final = study.table("history").groupby(["depth", "residual"]).last()
    rows = []
    for depth, residual, diverged in study.table("runs")[["depth", "residual", "diverged"]].values:
        errors = [
            "diverged" if diverged else f"{final[column][depth, residual]:.2f}"
            for column in ("seen_error", "test_error")
        ]
        rows.append([f"{'Residual' if residual else 'Plain'}, {depth:,} layers", *errors])
    headers = "Network", "Training error (%)", "Test error (%)"
    return _render_study("thousand-layers", format_markdown_table(headers, rows))


def _render_gradient_growth() -> str:
    layers = zoo.load_study("at-the-start").table("layers").query("layer > 1")
    log_rms = layers.groupby(["batch_norm", "residual", "depth"])["signal_gradient"]
    growth = (log_rms.first() - log_rms.last()).unstack()
    rows = (
        [
            f"{'Residual' if residual else 'Plain'}, {'with' if batch_norm else 'no'} batch norm",
            *(f"{value:.1f}" for value in values),
        ]
        for (batch_norm, residual), values in zip(growth.index, growth.to_numpy(), strict=True)
    )
    title = "Gradient growth in the backward pass (log10), by depth"
    return _render_study("at-the-start", format_markdown_table([title, *growth], rows))


def _render_codec_baselines() -> str:
    sizes = zoo.load_study("codec-rivals").table("sizes").sort_values("bytes")
    single_image_bytes = sizes[sizes["layout"] == "alone"].set_index("format")["bytes"]
    best = sizes.drop_duplicates("format")
    rows = (
        [name, layout, f"{bits_per_dim:.3f}", f"{single_image_bytes[name]:.0f}"]
        for name, layout, bits_per_dim in best[["format", "layout", "bits_per_dim"]].to_numpy()
    )
    headers = ["Format", "Best layout", "Bits/dim", "Bytes for a single image"]
    return _render_study("codec-rivals", format_markdown_table(headers, rows))


def _render_probe_baselines() -> str:
    probes = zoo.load_study("jepa-probes").table("probes")
    baselines = probes[~probes["features"].isin(zoo.list_models())].round(2)
    table = format_markdown_table(["Baseline", "Probe accuracy (%)"], baselines.to_numpy())
    return _render_study("jepa-probes", table)


def _render_generative_classification() -> str:
    confusions = zoo.load_study("choosing").table("confusions")
    correct_count = confusions.query("digit == chosen")["images"].sum()
    image_count = confusions["images"].sum()
    text = f"The accuracy is **{correct_count / image_count:.2%}** on {image_count:,} digits.\n"
    return _render_study("choosing", text)


def _render_ood_detection() -> str:
    tables = []
    for name, results in zoo.load_study("strangers").table("auroc").groupby("model", sort=False):
        auroc = results.pivot_table("auroc", "score", "strangers", sort=False).map("{:.4f}".format)
        model = zoo.load(str(name))
        default_scorer = model.ood_detector.scorer_name if isinstance(model, PixelCNN) else None
        rows = (
            [f"{scorer} (`novelty`)" if scorer == default_scorer else scorer, *values]
            for scorer, values in auroc.iterrows()
        )
        tables.append(format_markdown_table([f"`{name}`, AUROC against", *auroc], rows))
    return _render_study("strangers", *tables)


def _render_collapse_status() -> str:
    runs = zoo.load_study("collapse-verdicts").table("runs")
    architectures = list(runs["architecture"].unique())
    counts = runs.groupby(["loss", "architecture"])["verdict"].agg(format_status_counts)
    rows = (
        [loss, *(counts.get((loss, architecture), "") for architecture in architectures)]
        for loss in runs["loss"].unique()
    )
    return _render_study("collapse-verdicts", format_markdown_table(["Loss", *architectures], rows))


def _render_negative_sampling() -> str:
    sample_counts = zoo.load_study("counter-examples").table("needed")
    medians = sample_counts.groupby(["source", "dimension"])["needed"].median().unstack()
    rows = (
        [source, *(f"{count:,.0f}".replace("inf", "more") for count in counts)]
        for source, counts in medians.iterrows()
    )
    headers = ["Median negative samples needed, by dimension", *medians]
    return _render_study("counter-examples", format_markdown_table(headers, rows))
