"""Translation with several models, beam search against greedy decoding, and rescoring."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from zoo.artifacts.card import Card
from zoo.tasks.translator import TOKENIZER_FILE, Translator
from zoo.text.beam_tree import BeamNode
from zoo.text.hypotheses import Hypothesis

from .inputs import extract_sentences


@dataclass(frozen=True)
class ModelComparison:
    translation: str  # of the whole text, by the selected model
    best_hypotheses: dict[str, list[Hypothesis]]  # by model name, one for each compared sentence
    is_truncated: bool  # whether the text has more sentences than were compared


@dataclass(frozen=True)
class SearchComparison:
    best: Hypothesis
    greedy: Hypothesis
    step_count: int
    edges: list[tuple[BeamNode | None, BeamNode]]  # (parent, child); no parent at step 0


@dataclass(frozen=True)
class CandidateRanking:
    table: pd.DataFrame  # rank (from 1), candidate, log_prob (nats); most probable first
    margin: float | None  # nats between the first two candidates; None for a single candidate


def find_comparable_models(
    card: Card, cards: Mapping[str, Card], bundled_names: Collection[str] = ()
) -> list[str]:
    """Return the names in `cards` that translate the same languages as `card`.

    Those are the models with its tokenizer, and so its training corpus. If it is one of
    `bundled_names`, they are the others too. `bundled_names` come first.
    """
    [tokenizer_file] = (file for file in card.files if file.name == TOKENIZER_FILE)
    return [
        name
        for name in dict.fromkeys([*bundled_names, *cards])
        if name in cards
        and (
            tokenizer_file in cards[name].files
            or (name in bundled_names and card.name in bundled_names)
        )
    ]


def compare_models(
    selected_model: Translator,
    models: Sequence[Translator],
    text: str,
    beam_width: int,
    max_sentence_count: int,
) -> ModelComparison:
    """Translate `text` with `selected_model`, and its first sentences with each of `models`.

    Raises:
        InputError: if `text` has no sentence.
    """
    sentences = extract_sentences(text, selected_model.tokenizer)
    best_hypotheses = {
        model.card.name: [
            model.hypotheses(sentence, beam_width)[0] for sentence in sentences[:max_sentence_count]
        ]
        for model in models
    }
    translation = selected_model.translate(text, beam_width)
    return ModelComparison(translation, best_hypotheses, len(sentences) > max_sentence_count)


def list_beam_edges(nodes: Sequence[BeamNode]) -> list[tuple[BeamNode | None, BeamNode]]:
    """Pair each node with its parent, and omit the padding nodes that follow EOS."""
    nodes_by_position = {(node.step, node.rank): node for node in nodes}
    edges = ((nodes_by_position.get((node.step - 1, node.parent)), node) for node in nodes)
    return [(parent, node) for parent, node in edges if parent is None or parent.piece]


def compare_beam_with_greedy(
    model: Translator, sentence: str, beam_width: int, prefix: str = ""
) -> SearchComparison:
    """Decode `sentence` with `beam_width` and with width 1, both from the forced `prefix`."""
    tree, greedy_tree = (model.tree(sentence, width, prefix) for width in (beam_width, 1))
    return SearchComparison(
        best=tree.hypotheses[0],
        greedy=greedy_tree.hypotheses[0],
        step_count=tree.branches[-1].step + 1,
        edges=list_beam_edges(tree.branches),
    )


def rank_candidates(model: Translator, source: str, candidates: Sequence[str]) -> CandidateRanking:
    """Rank `candidates` by total log-probability as translations of `source`."""
    table = pd.DataFrame({"candidate": candidates, "log_prob": model.score(source, candidates)})
    table = table.sort_values("log_prob", ascending=False, ignore_index=True)
    table.insert(0, "rank", table.index + 1)
    log_probs = table["log_prob"].tolist()
    return CandidateRanking(table, log_probs[0] - log_probs[1] if len(table) > 1 else None)
