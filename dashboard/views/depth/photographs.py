"""An imported ImageNet ResNet on the user's photograph, with any of its blocks ablated."""

from functools import partial

import altair as alt
import pandas as pd
import streamlit as st

from zoo import subpackages
from zoo.analysis.depth.architectures import RESIDUAL, is_imagenet_architecture
from zoo.analysis.depth.predictions import Ranking, predict_top_classes, rank_ablated_classes
from zoo.imagenet import DEFAULT_RESNET, PUBLISHED_RESNETS
from zoo.tasks import Classifier

from ... import charts, controls, model_cache, palette, provenance
from ...formatting import escape_markdown
from ...view import View, ViewResult
from .blocks import plot_blocks, render_block_multiselect, toggle_block
from .common import ARCHITECTURE_COLORS, BLOCK_MATHEMATICS

TOP_CLASS_COUNT = 5
IMAGE_ZOOM = 1.0
LABEL_WIDTH = 160  # pixels for a class name


def render_photographs() -> ViewResult:
    cards = model_cache.list_cards("classification")
    names = [name for name, card in cards.items() if is_imagenet_architecture(card)]
    if not names:
        return _render_import_offer()
    name = controls.render_selectbox("Network", "net", names, DEFAULT_RESNET.model_name)
    model = model_cache.load_model(name, Classifier)
    image = controls.render_photo_input(model, "coffee")[0]
    key = f"off-{model.blocks}"
    ablated_blocks = render_block_multiselect(key, model.blocks, [])

    (intact, ablated), computed_by = provenance.run_timed(
        lambda: (
            predict_top_classes(model, image, TOP_CLASS_COUNT),
            rank_ablated_classes(model, image, ablated_blocks, TOP_CLASS_COUNT)
            if ablated_blocks
            else None,
        ),
        model,
    )

    explanation = f"Of {len(model.card.labels):,} classes, it predicts {_describe_top(intact)}."
    color, title = ARCHITECTURE_COLORS[RESIDUAL], "With every block"
    if ablated:
        color, title = palette.WARNING, f"Without {len(ablated_blocks)} of {model.blocks} blocks"
        explanation += f" {title}, it predicts {_describe_top(ablated)}."
    bars = _plot_ranking(ablated or intact, color)
    panels = alt.hconcat(
        charts.create_image(image, IMAGE_ZOOM, "Model input"),
        charts.create_image(intact.highlight_evidence(image), IMAGE_ZOOM, "Class activation map"),
        bars.properties(width=150, height=224) + charts.create_dynamic_title(title),
    )
    return ViewResult(
        alt.vconcat(panels, plot_blocks(model.blocks, ablated_blocks)),
        f"{explanation} Bright regions contribute most to the intact network's top class. An "
        "ablated block reduces to its shortcut, and nothing is retrained.",
        computed_by,
        on_click=partial(toggle_block, key, []),
        render_details=_render_further_imports,
    )


def _plot_ranking(ranking: Ranking, color: str) -> alt.LayerChart:
    """Each bar has its value as a label, because all but the first are often too short to see."""
    return charts.create_labeled_bars(
        pd.DataFrame(
            {"name": ranking.labels, "probability": ranking.probabilities, "color": color}
        ),
        alt.Y("name:N", title=None).axis(labelLimit=LABEL_WIDTH, minExtent=LABEL_WIDTH),
        alt.X("probability:Q", title="Probability").scale(domain=(0, 1)).axis(format="%"),
        label_format=".1%",
        color=charts.encode_row_color(),
        tooltip=["name"],
    )


def _describe_top(ranking: Ranking) -> str:
    return f"**{escape_markdown(ranking.labels[0])}** ({ranking.probabilities[0]:.0%})"


def _render_further_imports() -> None:
    depths = ", ".join(map(str, PUBLISHED_RESNETS))
    st.caption(f"`landmark-zoo import timm/resnetDEPTH.a1_in1k` adds any of the depths {depths}.")


def _render_import_offer() -> ViewResult:
    resnet = DEFAULT_RESNET
    label = f"Download ResNet-{resnet.depth} ({resnet.download_mb} MB)"
    if st.button(label, type="primary", icon=":material/download:"):
        with st.status(f"Importing {resnet.repository}", expanded=True):
            subpackages.imagenet_importer.import_resnet(resnet.repository, report_progress=st.write)
        model_cache.clear_card_cache()
        st.rerun()
    table = pd.DataFrame(
        {"network": f"ResNet-{depth}", "accuracy": published.top1_accuracy}
        for depth, published in PUBLISHED_RESNETS.items()
    )
    bars = charts.create_labeled_bars(
        table,
        "network",
        "accuracy",
        value_title="Published top-1 accuracy on ImageNet (%)",
        color=ARCHITECTURE_COLORS[RESIDUAL],
    )
    return ViewResult(
        bars.properties(width=640, height=260),
        "The bundled networks know ten classes, at 32 × 32 pixels. An ImageNet ResNet knows "
        "1,000, at 224 × 224. Import one to classify your own photographs here. Nothing is "
        "downloaded until you press the button, and converting the weights takes about a minute.",
        "Published by timm for its `a1_in1k` weights. In a terminal, "
        f"`landmark-zoo import {resnet.repository}` imports the same network.",
    )


VIEW = View(
    id="Photographs",
    label="ImageNet",
    title="An ImageNet ResNet names your photograph, even without one of its blocks",
    render=render_photographs,
    mathematics=BLOCK_MATHEMATICS,
    code=(
        "zoo/networks/depth/imagenet_resnet.py::ResidualBlock",
        "training/depth/export.py::ClassifyEntry.forward",
    ),
)
