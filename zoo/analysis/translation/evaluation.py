"""Summaries of the translators' recorded metrics, training histories and studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from zoo.artifacts.card import Card
from zoo.model import Model
from zoo.studies import StudyResult


@dataclass(frozen=True)
class BleuByLength:
    table: pd.DataFrame  # model, words (bucket mean), sentences, bleu
    bleu_changes: dict[str, float]  # by model name: longest bucket minus shortest bucket


@dataclass(frozen=True)
class ReversalGain:
    """Test BLEU of the forward and the reversed LSTM, and the 95 % interval of the difference."""

    test_set: str
    forward_bleu: float
    reversed_bleu: float
    gain: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class LearningCurves:
    table: pd.DataFrame  # model, and the columns of history.json, without the untrained step 0
    final_perplexities: dict[str, float]  # on the validation split, by model name


@dataclass(frozen=True)
class BleuChange:
    name: str
    baseline_bleu: float
    bleu: float

    @property
    def gain(self) -> float:
        return self.bleu - self.baseline_bleu


@dataclass(frozen=True)
class CombinationGains:
    ensembles: list[BleuChange]  # named by their members; the baseline is the best member
    rerankings: list[BleuChange]  # named by the n-best generator; the baseline is its own top-1


def _select_test_set(study: StudyResult, table_name: str, test_set: str) -> pd.DataFrame:
    table = study.table(table_name)
    return table[table["test"] == test_set]


def summarize_bleu_by_length(study: StudyResult, test_set: str) -> BleuByLength:
    """Read BLEU by source length on `test_set` from the study "bottleneck"."""
    table = _select_test_set(study, "lengths", test_set)
    bleu = table.pivot_table("bleu", index="words", columns="model")
    changes = bleu.iloc[-1] - bleu.iloc[0]
    return BleuByLength(table, {str(name): float(change) for name, change in changes.items()})


def read_reversal_gains(study: StudyResult) -> dict[str, ReversalGain]:
    """Read the effect of source reversal, by test set, from the study "bottleneck"."""
    return {
        row["test"]: ReversalGain(
            row["test"], row["forward"], row["reversed"], row["gain"], (row["low"], row["high"])
        )
        for row in study.table("reversal").to_dict("records")
    }


def compute_alignment_spans(word_count: int, reverse: bool) -> list[tuple[int, int]]:
    """Return the time steps (source, target) of each word pair of a monotonic translation.

    The encoder reads `word_count` words, reversed if `reverse`, then EOS. The decoder follows.
    """
    return [
        (word_count - 1 - index if reverse else index, word_count + 1 + index)
        for index in range(word_count)
    ]


def collect_learning_curves(models: Sequence[Model]) -> LearningCurves:
    histories = {model.card.name: model.history() for model in models}
    return LearningCurves(
        pd.concat(pd.DataFrame(rows[1:]).assign(model=name) for name, rows in histories.items()),
        {name: rows[-1]["validation_perplexity"] for name, rows in histories.items()},
    )


def summarize_combination_gains(study: StudyResult, test_set: str) -> CombinationGains:
    """Read ensembling and reranking results on `test_set` from the study "second-opinions"."""
    ensembles = _select_test_set(study, "ensembles", test_set).to_dict("records")
    rerankings = _select_test_set(study, "rerankings", test_set).to_dict("records")
    return CombinationGains(
        [BleuChange(row["members"], row["alone"], row["together"]) for row in ensembles],
        [BleuChange(row["model"], row["proposer"], row["both"]) for row in rerankings],
    )


def collect_test_scores(cards: Mapping[str, Card], metric: str, test_set: str) -> dict[str, float]:
    """Return `metric` ("BLEU" or "chrF") on `test_set` for each of `cards`, under the same keys."""
    return {name: card.get_metric(f"{metric}, {test_set}").value for name, card in cards.items()}
