"""Beam search drawn as a tree, and rescoring of candidate translations."""

from dataclasses import asdict

import altair as alt
import pandas as pd

from zoo.analysis.translation.decoding import (
    SearchComparison,
    compare_beam_with_greedy,
    rank_candidates,
)
from zoo.text.beam_tree import BeamNode
from zoo.text.vocabulary import Vocabulary

from ... import charts, controls, palette, provenance
from ...components.player import add_frame_parameter
from ...formatting import escape_markdown
from ...view import ViewResult
from .common import (
    TRANSFORMER_MODEL,
    render_beam_width_slider,
    render_sentence_input,
    render_sentence_list_input,
    render_translator_selectbox,
)

TREE_WIDTH, TREE_HEIGHT = 860, 390  # pixels
TOKEN_SYMBOLS = {"": "■", " ": "␣", "\ufffd": "…"}  # EOS, a space, the start of a UTF-8 sequence
MAX_VISIBLE_STEPS = 13  # a longer search scrolls with the replay
STATUS_COLORS = {
    "in the beam": palette.MODEL,
    "pruned": palette.REFERENCE,
    "best hypothesis": palette.SELECTED,
}
EXAMPLE_CANDIDATES = (
    "J'ai froid ce matin.",
    "Ce matin, j'ai froid.",
    "Je suis froid ce matin.",
    "J'ai chaud ce matin.",
    "Matin ce froid ai je.",
    "J'ai froid.",
)


def _format_token(piece: str) -> str:
    """Mark a subword that continues a word with a dot, and give tokens with no text a symbol."""
    if piece in TOKEN_SYMBOLS:
        return TOKEN_SYMBOLS[piece]
    return piece.strip() if piece.startswith(" ") else f"·{piece}"


def _build_tree_chart(search: SearchComparison, beam_width: int) -> alt.LayerChart:
    lane_width = min(TREE_WIDTH / beam_width, 190)
    row_height = TREE_HEIGHT / min(search.step_count, MAX_VISIBLE_STEPS)

    def get_x(node: BeamNode) -> float:
        return TREE_WIDTH / 2 + (node.lane - (beam_width - 1) / 2) * lane_width

    table = pd.DataFrame(
        {
            **asdict(node),
            "label": _format_token(node.piece),
            "x": get_x(node),
            "parent_x": get_x(parent or node),
        }
        for parent, node in search.edges
    )
    status = (
        f"datum.is_best && frame == {search.step_count - 1} ? 'best hypothesis' : "
        "datum.last_step >= frame ? 'in the beam' : 'pruned'"
    )
    base = (
        alt.Chart(table, width=TREE_WIDTH, height=TREE_HEIGHT)
        .transform_calculate(row=f"datum.step - max(0, frame - {MAX_VISIBLE_STEPS - 1})")
        .transform_filter("datum.step <= frame && datum.row >= 0")
        .transform_calculate(y=f"(datum.row + 0.5) * {row_height}")
        .transform_calculate(
            status=status, top="datum.y - 9", parent_y=f"datum.y - {row_height - 9}"
        )
        .encode(alt.X("x:Q", scale=None), charts.encode_color("status", STATUS_COLORS))
    )
    edges = (
        base.transform_filter("datum.row > 0")
        .mark_rule(strokeWidth=1.5)
        .encode(alt.Y("top:Q", scale=None), x2="parent_x:Q", y2="parent_y:Q")
    )
    tokens = base.mark_text(
        fontSize=20 if beam_width <= 6 else 15, fontWeight=600, limit=lane_width - 4
    ).encode(
        alt.Y("y:Q", scale=None),
        text="label:N",
        tooltip=[
            alt.Tooltip("text:N", title="Prefix"),
            alt.Tooltip("log_prob:Q", title="Log-probability", format=".2f"),
        ],
    )
    return add_frame_parameter(edges + tokens, search.step_count)


def render_beam_search() -> ViewResult:
    model = render_translator_selectbox(required_file="trace.onnx")
    sentence = render_sentence_input(model, "Could you tell me where the station is?")
    beam_width = render_beam_width_slider()
    prefix = controls.render_text_input("Forced prefix", "start")

    search, caption = provenance.run_timed(
        lambda: compare_beam_with_greedy(model, sentence, beam_width, prefix), model
    )

    greedy_note = (
        "Greedy decoding gives the same translation here."
        if search.greedy.text == search.best.text
        else f"Greedy decoding gives “{escape_markdown(search.greedy.text)}”, at "
        f"{search.greedy.log_prob:.1f}."
    )
    is_reranked = Vocabulary(model.tokenizer).has_truecasing_rules
    copy_note = " of those that copy the names and numbers" if is_reranked else ""
    step_count = search.step_count
    scroll_note = (
        f" The chart shows {MAX_VISIBLE_STEPS} steps at a time: drag the slider for the others."
        if step_count > MAX_VISIBLE_STEPS
        else ""
    )
    nodes = pd.DataFrame(asdict(node) for _, node in search.edges)
    return ViewResult(
        _build_tree_chart(search, beam_width),
        f"Each row is one step, and holds the {beam_width} most probable prefixes. A dot marks a "
        "subword that continues a word, and ■ ends a sentence. The best hypothesis has the "
        f"highest log-probability per token{copy_note}, and "
        f"**{search.best.log_prob:.1f} nats** in total. {greedy_note}{scroll_note}",
        caption,
        headline=search.best.text,
        table=nodes[["step", "text", "log_prob", "is_best"]].assign(step=nodes["step"] + 1),
        frame_captions=[f"step {step} of {step_count}" for step in range(1, step_count + 1)],
    )


def _build_ranking_chart(table: pd.DataFrame) -> alt.LayerChart:
    return (
        charts.create_labeled_bars(
            table,
            alt.Y("rank:O", title="Rank"),
            alt.X("log_prob:Q", title="Log-probability (nats): a shorter bar is more probable")
            .axis(tickCount=6)
            .scale(reverse=True),
            label="candidate",
            label_x=8,
            color=f"{palette.MODEL}59",  # 35 % opacity, so that the label stays readable on the bar
            tooltip=["candidate", alt.Tooltip("log_prob", title="nats", format=".2f")],
            font_size=18,
        )
        .properties(width=840, height=400)
        .configure_text(limit=820)
    )


def render_rescoring() -> ViewResult:
    model = render_translator_selectbox(TRANSFORMER_MODEL)
    sentence = render_sentence_input(model, "I am cold this morning.")
    candidates = render_sentence_list_input(
        "Candidate translations, one per line", "rivals", EXAMPLE_CANDIDATES, min_count=1
    )

    ranking, caption = provenance.run_timed(
        lambda: rank_candidates(model, sentence, candidates), model
    )

    best = ranking.table.iloc[0]
    margin_note = "" if ranking.margin is None else f", {ranking.margin:.1f} ahead of the next"
    return ViewResult(
        _build_ranking_chart(ranking.table),
        "Scoring needs no search: the model sums the log-probabilities of each candidate's tokens. "
        f"It prefers “{escape_markdown(best['candidate'])}”, at **{best['log_prob']:.1f} nats**"
        f"{margin_note}. Every token lowers the sum, which biases it toward short candidates. The "
        "most probable one can be wrong: a model may prefer a literal translation to the idiom.",
        caption,
    )
