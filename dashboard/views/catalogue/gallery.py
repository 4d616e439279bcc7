"""The gallery of all models by topic. A click on a tile opens the model's card."""

import html
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from zoo import Card, ZooError
from zoo.analysis.energy.collapse import LOSS_MARGINS
from zoo.tasks import EnergyModel

from ... import controls, model_cache, view_state
from ...caching import call_cached
from ...formatting import escape_markdown
from ...view import MissingInputError, View, ViewResult
from ..energy.formulas import ARCHITECTURE_FORMULAS
from . import card as card_view
from .thumbnails import Thumbnail, create_mosaic, create_thumbnail

STYLE_PATH = Path(__file__).with_name("gallery.css")
LINK_SCRIPT_PATH = Path(__file__).with_name("gallery_links.html")
ALL_TASKS = "all"
TOPIC_TASKS = {
    "Residual networks": ("classification",),
    "Sequence to sequence": ("translation",),
    "Likelihood of images": ("tarflow", "pixelcnn", "image-flow", "codec"),
    "Energy": (
        "energy", "latent-energy", "autoencoder-energy", "embedding", "hopfield", "boltzmann",
    ),
    "Generative models of 2-D points": (
        "plane-flow", "plane-ode", "plane-vae", "plane-gan", "plane-energy",
    ),
}  # fmt: skip
OTHER_TOPIC = "Other"
GRID_PREFIX = "ebm"  # a search for it lists the grid's models one by one
GRID_MODEL_NAMES = [
    f"{GRID_PREFIX}-{architecture}-{loss}"
    for architecture in ARCHITECTURE_FORMULAS
    for loss in LOSS_MARGINS
]


class GalleryTile(NamedTuple):
    label: str
    description: str
    load_thumbnail: Callable[[], Thumbnail]
    url: str


def get_topic(card: Card) -> str:
    return next((topic for topic, tasks in TOPIC_TASKS.items() if card.task in tasks), OTHER_TOPIC)


def _get_sort_key(card: Card) -> tuple[int, str]:
    tasks = TOPIC_TASKS.get(get_topic(card), (card.task,))
    return tasks.index(card.task), card.name


def matches_query(card: Card, query: str) -> bool:
    """Return whether each word of `query` is in the name, task, topic, summary or data set."""
    fields = card.name, card.task, get_topic(card), card.summary, *(data.name for data in card.data)
    return all(term in " ".join(fields).casefold() for term in query.casefold().split())


def render_gallery() -> ViewResult:
    cards, error_messages = model_cache.scan_cards()
    tasks = sorted({card.task for card in cards.values()})
    task = controls.render_selectbox("Task", "task", [ALL_TASKS, *tasks])
    query = controls.render_text_input("Search", "search")
    for message in error_messages:
        st.warning(escape_markdown(message))
    matches = [
        card
        for card in sorted(cards.values(), key=_get_sort_key)
        if task in (ALL_TASKS, card.task) and matches_query(card, query)
    ]
    if not matches:
        raise MissingInputError("No model matches this search.")
    group_grid = GRID_PREFIX not in query.casefold() and all(
        cards.get(name) in matches for name in GRID_MODEL_NAMES
    )
    sections = {
        topic: _list_tiles(topic_cards, group_grid)
        for topic in (*TOPIC_TASKS, OTHER_TOPIC)
        if (topic_cards := [card for card in matches if get_topic(card) == topic])
    }
    return ViewResult(
        partial(_render_sections, sections),
        f"{len(matches)} of {len(cards)} models. Each is one directory, with its weights, a "
        "TorchScript file, an ONNX file for each entry point, and a model card. Click one to try "
        "it, download it, or copy code that runs it.",
        "Each thumbnail was computed here by its model. The embeddings were recorded in training.",
    )


def _list_tiles(cards: Sequence[Card], group_grid: bool) -> list[GalleryTile]:
    """Return one tile per card, or one for all the grid's cards if `group_grid` is set."""
    tiles = [
        GalleryTile(
            card.name,
            card.summary,
            partial(_load_thumbnail, card.name),
            view_state.build_view_url(card_view.VIEW.id, {"model": card.name}),
        )
        for card in cards
        if not (group_grid and card.name in GRID_MODEL_NAMES)
    ]
    if len(tiles) == len(cards):
        return tiles
    grid_tile = GalleryTile(
        "Architecture by loss",
        "One energy for each architecture and each loss. Click to list them.",
        _load_mosaic,
        view_state.build_view_url(VIEW.id, {"search": GRID_PREFIX}),
    )
    return [grid_tile, *tiles]


def _load_thumbnail(name: str) -> Thumbnail:
    return call_cached(create_thumbnail, model_cache.load_recorded_model(name))


def _load_mosaic() -> Thumbnail:
    models = [model_cache.load_recorded_model(name, EnergyModel) for name in GRID_MODEL_NAMES]
    return call_cached(create_mosaic, models, len(LOSS_MARGINS))


def _render_sections(sections: dict[str, list[GalleryTile]]) -> None:
    """Render every tile first, so that all can be clicked while new thumbnails are computed.

    A section is one HTML element: the browser updates a widget for each tile several times slower.
    """
    st.html(STYLE_PATH)
    figures: dict[str, str] = view_state.get_objects().setdefault("figures", {})
    with st.container(key="gallery"):
        st.html(LINK_SCRIPT_PATH, unsafe_allow_javascript=True)
        elements = {
            topic: st.html(_format_section(topic, tiles, figures))
            for topic, tiles in sections.items()
        }
    for topic, tiles in sections.items():
        if missing := [tile for tile in tiles if tile.label not in figures]:
            figures.update((tile.label, _format_figure(tile)) for tile in missing)
            elements[topic].html(_format_section(topic, tiles, figures))


def _format_section(topic: str, tiles: Sequence[GalleryTile], figures: Mapping[str, str]) -> str:
    links = (
        f'<a href="{html.escape(tile.url)}" aria-label="{html.escape(tile.label)}">'
        f"{figures.get(tile.label, '')}<b>{html.escape(tile.label)}</b></a>"
        for tile in tiles
    )
    return f"<p><b>{topic}</b></p><nav>{''.join(links)}</nav>"


def _format_figure(tile: GalleryTile) -> str:
    try:
        thumbnail = tile.load_thumbnail()
    except ZooError as error:
        thumbnail = Thumbnail("", str(error))
    image = f'<img src="{thumbnail.url}" alt="{html.escape(tile.description)}">'
    caption = f"<figcaption>{html.escape(thumbnail.caption)}</figcaption>"
    return f"<figure>{image if thumbnail.url else ''}{caption}</figure>"


VIEW = View(
    id="All models",
    label="All models",
    title="Every model is a self-contained directory",
    render=render_gallery,
)
