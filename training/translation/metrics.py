"""BLEU and chrF of an exported translator, against untokenized references."""

from collections.abc import Sequence
from itertools import zip_longest

from sacrebleu import BLEU, CHRF
from sacrebleu.metrics.base import Metric as Scorer

from zoo.artifacts.card import Metric
from zoo.tasks.translator import DEFAULT_BEAM, Translator

from ..data.corpora import Corpus, group_references
from ..data.store import DatasetStore


def compute_corpus_score(
    scorer: Scorer, predictions: Sequence[str], references: Sequence[list[str]]
) -> float:
    """Score `predictions` from 0 to 100. `references[i]` lists every reference of sentence i."""
    return float(scorer.corpus_score(predictions, list(zip_longest(*references))).score)


def evaluate_translator(model: Translator, corpus: Corpus, store: DatasetStore) -> list[Metric]:
    """Compute BLEU and chrF on the test split of `corpus`."""
    references = group_references(corpus.load_pairs(store, "test"))
    predictions = model.translate_lines(references)
    return [
        Metric(
            f"{name}, {corpus.credit.name}",
            compute_corpus_score(scorer, predictions, list(references.values())),
            "",
            f"{corpus.test_description}, {len(references):,} sentences",
            f"Beam {DEFAULT_BEAM}. sacreBLEU {scorer.get_signature()}",
        )
        for name, scorer in (("BLEU", BLEU()), ("chrF", CHRF()))
    ]
